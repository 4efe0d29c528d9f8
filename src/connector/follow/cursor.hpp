#pragma once

#include "connector/follow/progress.hpp"
#include "connector/serial_reader.hpp"

namespace keyline::connector::follow {

/// How the files of a source are spelled.
struct Spelling {
    std::shared_ptr<const format::Reader> format;
    std::string encoding;
    /// No file starts with zero bytes, unless it was truncated under a writer that kept its offset.
    bool is_text = true;
};

/// Reads one file as it grows. After each read it checks that the bytes before are still there, so that nothing is
/// taken from the middle of a file that has been truncated and written again.
class Cursor final : private SerialReader {
public:
    enum class Outcome : std::uint8_t {
        more,
        dry,      // It has read all that is there.
        spoiled,  // The file is no longer what was read. Only `finish` may follow.
    };

    /// `at` outlives it, and follows the reading. It blocks for a moment.
    Cursor(std::shared_ptr<const runtime::File> file, const Spelling& spelling, Position& at);

    /// Reads one block of at most `block_bytes`, and sets that to what suits the next.
    runtime::Task<Outcome> advance(runtime::Shard& shard, std::size_t& block_bytes, std::size_t most_block_bytes,
                                   const std::function<void(Piece)>& emit);
    /// Makes a record of a last line that has no end. Nothing may follow.
    void finish(const std::function<void(Piece)>& emit);

    /// Once it is dry: the file is compressed, and not cut short.
    bool has_whole_archive();
    bool has_rest() const { return cutter_ && !cutter_->rest().empty(); }
    /// Of the file as it is stored.
    std::uint64_t offset() const { return offset_; }
    const std::string& name() const { return name_; }

private:
    runtime::Task<bool> read(runtime::Shard& shard, Array<char>& out, std::size_t most,
                             const std::atomic<bool>& give_up) override;
    void cut(Block block, const std::function<void(Piece)>& emit);

    const std::shared_ptr<const runtime::File> file_;
    const std::string name_;
    const Spelling& spelling_;
    Position& at_;
    const bool is_compressed_;
    const bool is_filtered_;
    std::optional<Cutter> cutter_;
    std::uint64_t blocks_ = 0;

    std::uint64_t offset_;
    std::uint64_t size_ = 0;
    std::string head_;
    std::string tail_;
    std::atomic<bool> is_dry_ = false;
    bool is_spoiled_;
};

}  // namespace keyline::connector::follow
