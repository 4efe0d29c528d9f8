#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace keyline::row {

enum class NormalForm : std::uint8_t {
    composed,  // Each accent is joined to its letter.
    plain,     // Also, a no-break space is a space, a full-width letter a plain one, and what cannot be seen is gone.
    folded,    // Also without case.
};

/// Text that is not UTF-8 stays as it is.
std::string normalized(std::string_view text, NormalForm form);

}  // namespace keyline::row
