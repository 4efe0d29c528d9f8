#include "connector/request_log.hpp"

#include "state/key_group.hpp"

#include <keyline/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace keyline::connector {
namespace {

struct LogBlockHead {
    std::uint64_t hash;  // Of all that follows it in the block.
    /// No client knows it, so no request can pass for a block.
    std::uint64_t identity;
    std::uint64_t first;
    std::uint64_t bytes;  // Of the entries.
};

struct LogBlock {
    std::uint64_t first;
    std::string_view entries;
};

/// Takes the block off the front of `bytes`, if it is whole.
std::optional<LogBlock> read_log_block(std::string_view& bytes, std::uint64_t identity) {
    if (bytes.size() < sizeof(LogBlockHead)) return std::nullopt;
    std::string_view rest = bytes;
    const auto head = stored::read_fixed<LogBlockHead>(rest);
    if (head.identity != identity || head.bytes > rest.size() || rest.size() - head.bytes < sizeof identity)
        return std::nullopt;
    const std::string_view hashed = bytes.substr(sizeof head.hash, sizeof head - sizeof head.hash + head.bytes);
    if (state::hash_bytes(hashed) != head.hash) return std::nullopt;
    bytes = rest.substr(head.bytes + sizeof identity);
    return LogBlock{head.first, rest.substr(0, head.bytes)};
}

/// It ends a block, and is not hashed.
std::string_view seal_of(const std::uint64_t& identity) {
    return {reinterpret_cast<const char*>(&identity), sizeof identity};
}

/// Whether a crash explains the bad block at `start`. Of a write that was not synced, it takes the end or leaves
/// sectors of zeros. Nothing is written after a block until that is synced.
bool is_torn(std::string_view segment, std::size_t start, std::uint64_t identity) {
    constexpr std::size_t sector_bytes = 512;
    const std::size_t seal = segment.find(seal_of(identity), start + sizeof(LogBlockHead));
    if (seal == std::string_view::npos) return true;
    if (seal + sizeof identity != segment.size()) return false;
    for (std::size_t at = start, end = 0; at < seal; at = end) {
        end = (at / sector_bytes + 1) * sector_bytes;
        if (segment.substr(at, end - at).find_first_not_of('\0') == std::string_view::npos) return true;
    }
    return false;
}

}  // namespace

RequestLog::RequestLog(runtime::FileSystem& files, std::string folder, std::uint64_t identity, std::uint64_t first)
    : files_(files), folder_(std::move(folder)), identity_(identity), replayed_(first), end_(first), synced_(first) {
    if (!files_.status(folder_)) return;
    find_segments(first);
    if (segments_.empty()) return;
    std::uint64_t next = std::min(first, segments_.front().first);
    for (Segment& segment : segments_) {
        if (segment.first != next) throw Error("the requests before " + path_of(segment) + " are gone");
        check(segment, &segment == &segments_.back());
        next = segment.end;
    }
    if (next < first) throw Error(path_of(segments_.back()) + " is damaged, or has been cut short");
    end_ = synced_ = next;
}

std::string RequestLog::path_of(const Segment& segment) const {
    return fmt::format("{}/{:016x}-{:020}", folder_, identity_, segment.first);
}

void RequestLog::find_segments(std::uint64_t first) {
    std::vector<std::string> names = files_.list(folder_);
    std::ranges::sort(names);
    for (const std::string& name : names) {
        Segment segment;
        std::from_chars(name.data() + (name.find('-') + 1), name.data() + name.size(), segment.first);
        if (path_of(segment) != folder_ + "/" + name) {
            stale_.push_back(folder_ + "/" + name);
            continue;
        }
        for (; segment.first <= first && !segments_.empty(); segments_.pop_back())
            stale_.push_back(path_of(segments_.back()));
        segments_.push_back(segment);
    }
}

void RequestLog::check(Segment& segment, bool is_last) const {
    const runtime::File file(files_, path_of(segment), runtime::Access::read);
    const std::string bytes = file.read_now(0, file.status().size);
    std::string_view rest = bytes;
    const auto damage = [&] { return Error(fmt::format("{} is damaged at byte {}", file.name(), segment.bytes)); };
    segment.end = segment.first;
    while (std::optional<LogBlock> block = read_log_block(rest, identity_)) {
        if (block->first != segment.end) throw damage();
        for (; !block->entries.empty(); ++segment.end) stored::read_text(block->entries);
        segment.bytes = bytes.size() - rest.size();
    }
    if (!rest.empty() && !(is_last && is_torn(bytes, segment.bytes, identity_))) throw damage();
}

void RequestLog::mend() {
    const std::lock_guard lock(file_mutex_);
    if (!segments_.empty() && segments_.back().bytes == 0) {
        stale_.push_back(path_of(segments_.back()));
        segments_.pop_back();
    } else if (!segments_.empty()) {
        // After a kill, its last block may be whole and yet not on the disk.
        const runtime::File file(files_, path_of(segments_.back()), runtime::Access::write_private);
        file.truncate(segments_.back().bytes);
        file.sync();
    }
    if (segments_.empty() && stale_.empty()) return;
    for (const std::string& path : std::exchange(stale_, {})) files_.remove(path);
    files_.sync_folder(folder_);
}

std::optional<ByteRows> RequestLog::replay() {
    const std::lock_guard lock(file_mutex_);
    const auto segment = std::ranges::find_if(segments_, [this](const Segment& one) { return one.end > replayed_; });
    if (segment == segments_.end()) return std::nullopt;
    const std::string bytes =
        runtime::File(files_, path_of(*segment), runtime::Access::read).read_now(0, segment->bytes);
    ByteRows entries;
    for (std::string_view rest = bytes; std::optional<LogBlock> block = read_log_block(rest, identity_);) {
        for (; !block->entries.empty(); ++block->first) {
            const std::string_view entry = stored::read_text(block->entries);
            if (block->first >= replayed_) entries.push_back(entry);
        }
    }
    replayed_ += entries.size();
    if (replayed_ != segment->end) throw Error(path_of(*segment) + " has changed since the job started");
    return entries;
}

std::uint64_t RequestLog::append(std::initializer_list<std::string_view> parts) {
    std::size_t size = 0;
    for (const std::string_view part : parts) size += part.size();
    const std::lock_guard lock(append_mutex_);
    const std::size_t before = block_.size();
    if (block_.empty()) block_.resize(sizeof(LogBlockHead));
    stored::write_count(block_, size);
    for (const std::string_view part : parts) block_.append(part);
    unsynced_bytes_ += block_.size() - before;
    return end_++;
}

void RequestLog::flush() {
    const std::lock_guard lock(file_mutex_);
    // What a failed sync left out is not written by another.
    if (failure_) std::rethrow_exception(failure_);
    std::unique_lock appending(append_mutex_);
    Array<char> block = std::exchange(block_, {});
    const std::uint64_t end = end_;
    appending.unlock();
    const std::size_t appended = block.size();
    if (appended == 0) return;
    try {
        write_block(block, end);
    } catch (...) {
        failure_ = std::current_exception();
        throw;
    }
    ++syncs_;
    unsynced_bytes_ -= appended;
    synced_ = end;
}

void RequestLog::write_block(Array<char>& block, std::uint64_t end) {
    if (!file_ || segments_.back().bytes >= segment_bytes) {
        if (!std::exchange(has_folder_, true)) files_.make_folder(folder_);
        segments_.push_back({synced_, synced_});
        file_.emplace(files_, path_of(segments_.back()), runtime::Access::write_private);
        files_.sync_folder(folder_);
    }
    Segment& segment = segments_.back();
    LogBlockHead head{0, identity_, segment.end, block.size() - sizeof head};
    std::memcpy(block.data(), &head, sizeof head);
    head.hash = state::hash_bytes(stored::view(block).substr(sizeof head.hash));
    std::memcpy(block.data(), &head, sizeof head);
    block.append(seal_of(identity_));
    file_->write_now(stored::view(block), segment.bytes);
    file_->sync();
    segment.bytes += block.size();
    segment.end = end;
}

void RequestLog::release(std::uint64_t entry, bool is_last) {
    std::vector<std::string> covered;
    std::unique_lock lock(file_mutex_);
    for (; !segments_.empty() && segments_.front().end <= entry; segments_.pop_front()) {
        if (segments_.size() == 1 && !is_last) break;
        if (segments_.size() == 1) file_.reset();
        covered.push_back(path_of(segments_.front()));
    }
    lock.unlock();
    for (const std::string& path : covered) {
        // An earlier segment that came back alone would look like a log that has lost its end.
        if (is_last && &path == &covered.back()) files_.sync_folder(folder_);
        files_.remove(path);
    }
}

}  // namespace keyline::connector
