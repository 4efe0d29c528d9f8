#include "row/field_finder.hpp"

#include "row/number_text.hpp"

#include <utf8proc.h>

#include <cstdlib>

namespace keyline::row {
namespace {

// A no-break space becomes a space, a full-width letter a plain one, and what cannot be seen goes.
constexpr auto options =
    static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE);

std::string folded(std::string_view name) {
    utf8proc_uint8_t* mapped = nullptr;
    const auto size =
        utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &mapped, options);
    if (size < 0) return std::string(name);
    const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owned(mapped, std::free);
    return std::string(trimmed({reinterpret_cast<const char*>(mapped), static_cast<std::size_t>(size)}));
}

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
