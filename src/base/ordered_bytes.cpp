#include <keyline/detail/ordered_bytes.hpp>

namespace keyline::detail::ordered {
namespace {

constexpr char escape = 1;

bool has_low_byte(std::string_view text) {
    unsigned char low = 0;
    for (const char byte : text) low |= static_cast<unsigned char>(static_cast<unsigned char>(byte) <= escape);
    return low != 0;
}

}  // namespace

void write_text(Array<char>& out, std::string_view text) {
    if (!has_low_byte(text)) {
        out.append(text);
    } else {
        for (const char byte : text) {
            const bool low = static_cast<unsigned char>(byte) <= escape;
            if (low) out.push_back(escape);
            out.push_back(low ? static_cast<char>(byte + 1) : byte);
        }
    }
    out.push_back(0);
}

void read_text(std::string_view& in, Array<char>& out) {
    const std::string_view text = in.substr(0, in.find('\0'));
    in.remove_prefix(text.size() + 1);
    if (!has_low_byte(text)) return out.append(text);
    for (std::size_t i = 0; i < text.size(); ++i) {
        out.push_back(text[i] == escape ? static_cast<char>(text[++i] - 1) : text[i]);
    }
}

}  // namespace keyline::detail::ordered
