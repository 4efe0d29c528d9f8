#include "base/gather.hpp"

#include <keyline/detail/check.hpp>
#include <keyline/detail/column.hpp>

namespace keyline::detail {

Keys Column::canonical() const { check_failed("the column holds keys", __FILE__, __LINE__); }

ByteRows gather(const ByteRows& from, Rows rows) {
    ByteRows gathered;
    if (!from.empty()) gathered.bytes().reserve(from.joined().size() / from.size() * rows.size());
    for (const std::uint32_t row : rows) gathered.push_back(from[row]);
    return gathered;
}

Keys gather(const Keys& from, Rows rows) {
    Keys gathered(from.are_words());
    if (from.are_words()) {
        const std::span<const std::uint64_t> words = from.words();
        std::uint64_t* out = gathered.own_words().extend(rows.size());
        for (const std::uint32_t row : rows) *out++ = words[row];
    } else {
        gathered.bytes() = gather(from.bytes(), rows);
    }
    return gathered;
}

void append(ByteRows& to, const ByteRows& more) {
    to.bytes().reserve(to.bytes().size() + more.joined().size());
    for (std::size_t row = 0; row < more.size(); ++row) to.push_back(more[row]);
}

}  // namespace keyline::detail
