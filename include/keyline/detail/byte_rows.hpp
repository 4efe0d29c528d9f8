#pragma once

#include <keyline/detail/buffer.hpp>

#include <cstdint>
#include <span>
#include <string_view>

namespace keyline::detail {

/// Row numbers within a batch.
using Rows = std::span<const std::uint32_t>;

/// One byte string per row, stored back to back. Write a row's bytes, then call `end_row`.
class ByteRows {
public:
    std::size_t size() const { return ends_.size(); }
    bool empty() const { return ends_.empty(); }
    std::string_view operator[](std::size_t row) const { return range(row, row + 1); }
    /// The rows from `begin` up to `end`, joined.
    std::string_view range(std::size_t begin, std::size_t end) const {
        return {bytes_.data() + start(begin), start(end) - start(begin)};
    }
    std::string_view joined() const { return range(0, size()); }

    /// Where the open row is written.
    Array<char>& bytes() { return bytes_; }
    void write(std::string_view text) { bytes_.append(text); }
    void end_row() { ends_.push_back(bytes_.size()); }
    void push_back(std::string_view text) {
        write(text);
        end_row();
    }
    void clear() {
        bytes_.clear();
        ends_.clear();
    }

private:
    std::size_t start(std::size_t row) const { return row == 0 ? 0 : ends_[row - 1]; }

    Array<char> bytes_;
    Array<std::size_t> ends_;
};

}  // namespace keyline::detail
