#include "row/field_finder.hpp"

#include "row/normal_form.hpp"
#include "row/number_text.hpp"

namespace keyline::row {
namespace {

std::string folded(std::string_view name) { return std::string(trimmed(normalized(name, NormalForm::folded))); }

}  // namespace

FieldFinder::FieldFinder(const Type& record) {
    for (std::size_t field = 0; field < record.fields().size(); ++field) {
        exact_.emplace(record.fields()[field].name, field);
        folded_.emplace(folded(record.fields()[field].name), field);
    }
}

std::optional<FieldFinder::Match> FieldFinder::find(std::string_view name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return Match{found->second, true};
    if (const auto found = folded_.find(folded(name)); found != folded_.end()) return Match{found->second, false};
    return std::nullopt;
}

}  // namespace keyline::row
