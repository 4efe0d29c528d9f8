#include "connector/follow/cursor.hpp"

#include "connector/follow/names.hpp"

#include <algorithm>
#include <bit>

namespace keyline::connector::follow {
namespace {

bool needs_filters(const runtime::File& file, const Spelling& spelling) {
    return is_compressed(file.name()) || !spelling.encoding.empty();
}

}  // namespace

Cursor::Cursor(std::shared_ptr<const runtime::File> file, const Spelling& spelling, Position& at)
    : SerialReader(*file, false, filters_for(file->name(), spelling.encoding),
                   needs_filters(*file, spelling) ? at.bookmark.offset : 0),
      file_(std::move(file)),
      name_(shown_path(file_->name())),
      spelling_(spelling),
      at_(at),
      is_compressed_(is_compressed(file_->name())),
      is_filtered_(needs_filters(*file_, spelling)),
      offset_(is_filtered_ ? 0 : at.bookmark.offset),
      head_(file_->read_now(0, std::min<std::uint64_t>(offset_, Fingerprint::head_bytes))),
      tail_(tail_of(*file_, offset_)),
      is_spoiled_(at.seen.match(*file_) != Fingerprint::Match::whole) {}

runtime::Task<Cursor::Outcome> Cursor::advance(runtime::Shard& shard, std::size_t& block_bytes,
                                               std::size_t most_block_bytes, const std::function<void(Piece)>& emit) {
    size_ = file_->status().size;
    if (is_spoiled_ || size_ < offset_) co_return Outcome::spoiled;
    // A block for a line or two should not count against what may be in flight as a full one does.
    const std::size_t enough = std::bit_ceil((size_ - offset_) / 8 * 9 + 1024);
    Block block(is_filtered_ ? block_bytes : std::min(block_bytes, enough));
    is_dry_ = false;
    co_await fill(shard, block, is_dry_);
    if (is_spoiled_) co_return Outcome::spoiled;

    if (!is_compressed_ && offset_ >= at_.seen.length) at_.seen = Fingerprint::of(head_, tail_, offset_);
    if (!block.text().empty()) {
        block.line_feeds = count_line_feeds(block.text());
        block_bytes = block_bytes_after(block, most_block_bytes);
        at_.is_finished = false;
        cut(std::move(block), emit);
    }
    const bool is_dry = is_dry_ || (!is_filtered_ && offset_ == size_);
    if (is_dry && !has_rest()) at_.size = offset_;
    co_return is_dry ? Outcome::dry : Outcome::more;
}

runtime::Task<bool> Cursor::read(runtime::Shard& shard, Array<char>& out, std::size_t most,
                                 const std::atomic<bool>& /*give_up*/) {
    const std::size_t wanted = std::min<std::uint64_t>(most, size_ - offset_);
    const std::span<char> room(out.extend(wanted), wanted);
    const std::size_t size = co_await file_->read(shard, room, offset_);
    const bool is_before_mark = !is_compressed_ && offset_ < at_.seen.length;
    is_spoiled_ = size != wanted || tail_of(*file_, offset_) != tail_ ||
                  (is_before_mark && at_.seen.match(*file_) != Fingerprint::Match::whole);
    is_dry_ = is_spoiled_ || size == 0;
    if (is_dry_) {
        out.resize(out.size() - wanted);
        co_return false;
    }
    const std::string_view bytes(room.data(), size);
    head_ += bytes.substr(0, Fingerprint::head_bytes - head_.size());
    tail_ += bytes.substr(size - std::min(size, Fingerprint::tail_bytes));
    tail_.erase(0, tail_.size() - std::min(tail_.size(), Fingerprint::tail_bytes));
    offset_ += size;
    co_return false;
}

void Cursor::cut(Block block, const std::function<void(Piece)>& emit) {
    if (!cutter_ && spelling_.is_text && at_.bookmark.line == 1) {
        const std::size_t hole = std::min(block.text().find_first_not_of('\0'), block.text().size());
        block.begin += hole;
        at_.bookmark.offset += hole;
        if (block.text().empty()) return;
    }
    if (!cutter_) cutter_.emplace(name_, spelling_.format->framer(), at_.bookmark);
    cutter_->add(blocks_++, std::move(block), [&](Piece piece) {
        at_.bookmark = piece.end;
        emit(std::move(piece));
    });
}

void Cursor::finish(const std::function<void(Piece)>& emit) {
    if (!has_rest()) return;
    Block nothing(0);
    nothing.is_last = true;
    cut(std::move(nothing), emit);
    at_.size = offset_;
}

bool Cursor::has_whole_archive() { return is_compressed_ && offset_ != 0 && could_end(); }

}  // namespace keyline::connector::follow
