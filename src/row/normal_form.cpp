#include "row/normal_form.hpp"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

namespace keyline::row {

std::string normalized(std::string_view text, NormalForm form) {
    const int options = UTF8PROC_COMPOSE | (form != NormalForm::composed ? UTF8PROC_COMPAT | UTF8PROC_IGNORE : 0) |
                        (form == NormalForm::folded ? UTF8PROC_CASEFOLD : 0);
    utf8proc_uint8_t* mapped = nullptr;
    const utf8proc_ssize_t size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                                               &mapped, static_cast<utf8proc_option_t>(options));
    const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
    return std::string(size < 0 ? text : std::string_view(reinterpret_cast<const char*>(mapped), size));
}

}  // namespace keyline::row
