#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>

namespace keyline::connector::net {

/// The records that a sink may yet have to send, or to send again. Offsets count all bytes that were ever added.
class Backlog {
public:
    /// Takes whole records.
    void add(std::string_view records) {
        constexpr std::size_t piece_bytes = 32 << 10;
        if (records.empty()) return;
        if (std::exchange(is_piece_ended_, false) || pieces_.empty() || pieces_.back().bytes.size() >= piece_bytes)
            pieces_.push_back({end_});
        pieces_.back().bytes += records;
        end_ += records.size();
    }

    /// Where a record starts.
    std::uint64_t begin() const { return pieces_.empty() ? end_ : pieces_.front().begin; }
    std::uint64_t end() const { return end_; }

    /// Some of the bytes from an offset on. Empty only at the end.
    std::string_view from(std::uint64_t offset) const {
        if (offset == end_) return {};
        const Piece& piece = piece_at(offset);
        return std::string_view(piece.bytes).substr(offset - piece.begin);
    }

    /// The start of a record, at this offset or not far before it.
    std::uint64_t record_before(std::uint64_t offset) const { return offset == end_ ? end_ : piece_at(offset).begin; }

    /// What is added next can be dropped apart from what has been.
    void end_piece() { is_piece_ended_ = true; }
    /// It may keep a little more.
    void drop_before(std::uint64_t offset) {
        while (!pieces_.empty() && pieces_.front().begin + pieces_.front().bytes.size() <= offset) pieces_.pop_front();
    }

private:
    struct Piece {
        std::uint64_t begin;
        std::string bytes;
    };

    const Piece& piece_at(std::uint64_t offset) const {
        return *std::prev(std::ranges::upper_bound(pieces_, offset, {}, &Piece::begin));
    }

    std::deque<Piece> pieces_;
    std::uint64_t end_ = 0;
    bool is_piece_ended_ = false;
};

}  // namespace keyline::connector::net
