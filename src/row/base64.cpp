#include "row/base64.hpp"

#include <absl/strings/escaping.h>

#include <string>

namespace keyline::row {

void write_base64(std::string_view bytes, Array<char>& out) {
    out.append(absl::Base64Escape({bytes.data(), bytes.size()}));
}

bool parse_base64(std::string_view text, Arena& arena, std::string_view& bytes) {
    const absl::string_view source(text.data(), text.size());
    std::string decoded;
    if (!absl::Base64Unescape(source, &decoded) && !absl::WebSafeBase64Unescape(source, &decoded)) return false;
    bytes = arena.copy(decoded);
    return true;
}

}  // namespace keyline::row
