#include "io/field_watch.hpp"

#include <fmt/core.h>

namespace keyline::io {

FieldWatch::FieldWatch(const SourceSpec& spec)
    : source_(spec.name), declared_(spec.schema.declared), seen_(declared_.fields().size()) {}

void FieldWatch::note(const std::vector<bool>& seen) {
    if (seen.size() != seen_.size()) return;
    for (std::size_t field = 0; field < seen.size(); ++field) {
        if (seen[field] && !seen_[field]) seen_[field] = true;
    }
    if (!has_records_) has_records_ = true;
}

void FieldWatch::report(Summary& summary) const {
    for (std::size_t field = 0; has_records_ && field < seen_.size(); ++field) {
        if (seen_[field]) continue;
        summary.warnings.push_back(
            fmt::format(R"(no record of source "{}" had the field "{}")", source_, declared_.fields()[field].name));
    }
}

}  // namespace keyline::io
