#pragma once

#include <keyline/detail/keys.hpp>

namespace keyline::detail {

/// The elements at `rows`, in that order.
template <class T>
Array<T> gather(const Array<T>& from, Rows rows) {
    Array<T> gathered(rows.size());
    const T* const source = from.data();
    T* __restrict const target = gathered.data();
    const std::size_t size = rows.size();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < size; ++i) std::memcpy(target + i, source + rows[i], sizeof(T));
    return gathered;
}

ByteRows gather(const ByteRows& from, Rows rows);
Keys gather(const Keys& from, Rows rows);
void append(ByteRows& to, const ByteRows& more);

}  // namespace keyline::detail
