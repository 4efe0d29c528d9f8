#include "connector/earlier_output.hpp"

#include "base/diagnostic.hpp"
#include "connector/filter.hpp"

#include <algorithm>

namespace keyline::connector {
namespace {

constexpr std::size_t earlier_head_bytes = 1 << 20;

}  // namespace

EarlierOutput::EarlierOutput(const runtime::File& file, std::uint64_t length) {
    const std::unique_ptr<Filter> filter = decompressor_for(file.name());
    if (!filter) {
        head_ = file.read_now(0, std::min<std::uint64_t>(length, earlier_head_bytes));
        if (length != 0 && file.read_now(length - 1, 1) != "\n") last_ = '\0';
        return;
    }
    Array<char> text;
    for (std::uint64_t offset = 0; offset < length; offset += earlier_head_bytes) {
        const std::string packed = file.read_now(offset, std::min<std::uint64_t>(length - offset, earlier_head_bytes));
        try {
            for (std::string_view left = packed; filter->run_some(left, offset + earlier_head_bytes >= length, text);
                 text.clear())
                note(stored::view(text));
        } catch (const Error& error) {
            throw Error(render({.place = file.name(),
                                .message = std::string("cannot append to this file: ") + error.what(),
                                .help = "move it away, or write to another path"}));
        }
    }
}

bool EarlierOutput::starts_with(std::string_view text) const {
    return head_.starts_with(text.substr(0, earlier_head_bytes));
}

void EarlierOutput::note(std::string_view text) {
    head_ += text.substr(0, earlier_head_bytes - head_.size());
    if (!text.empty()) last_ = text.back();
}

}  // namespace keyline::connector
