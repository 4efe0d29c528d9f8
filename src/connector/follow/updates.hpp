#pragma once

#include "connector/follow/progress.hpp"
#include "connector/text_chunks.hpp"

#include <atomic>
#include <deque>
#include <mutex>

namespace keyline::connector::follow {

/// What holds once its piece, if it has one, has been taken.
struct Update {
    std::optional<PlacedPiece> piece;
    /// A track's number among the latest entries, and its position.
    std::optional<std::pair<std::size_t, Position>> moved;
    std::optional<std::vector<Entry>> entries;
    /// All that was there when the run started has come before.
    bool ends_present = false;
};

/// The queue between the reading of files and the feed. What a checkpoint holds changes only as the queue is taken, so
/// it agrees with what has been dealt. Any thread may call it.
class Updates {
public:
    void add(Update update);
    std::optional<PlacedPiece> take();
    /// As of the last piece that was taken.
    std::vector<Entry> entries();

    std::uint64_t added() const { return added_; }
    std::size_t pieces() const { return pieces_; }
    bool is_present_taken() const { return is_present_taken_; }

private:
    void apply_up_to_piece();

    std::mutex mutex_;
    std::deque<Update> queue_;
    std::vector<Entry> entries_;
    std::atomic<std::uint64_t> added_ = 0;
    std::atomic<std::size_t> pieces_ = 0;
    std::atomic<bool> is_present_taken_ = false;
};

}  // namespace keyline::connector::follow
