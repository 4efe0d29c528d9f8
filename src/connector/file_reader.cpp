#include "connector/file_reader.hpp"

#include "connector/file_list.hpp"
#include "dataflow/snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::connector {

using runtime::FileStatus;

FileReader::FileReader(const std::vector<std::string>& addresses, std::string encoding,
                       std::shared_ptr<const format::Reader> format, const dataflow::SourceSetup& setup)
    : file_system_(setup.platform.files()),
      shards_(setup.shards),
      state_folder_(setup.state_folder),
      encoding_(std::move(encoding)),
      format_(std::move(format)),
      most_block_bytes_(std::bit_floor(setup.chunk_bytes)),
      block_bytes_(std::min(most_block_bytes_, first_block_bytes)) {
    const bool is_standard = addresses.front() == standard_stream;
    for (const std::string& path : is_standard ? addresses : list_files(file_system_, addresses)) {
        plan_.push_back({path, is_standard ? "standard input" : path});
        // Opening a pipe would wait for its writer, and closing it again would drive that away.
        const std::optional<FileStatus> status = is_standard ? std::nullopt : file_system_.status(path);
        statuses_.push_back(status && status->kind == FileStatus::Kind::stream ? *status : open(path)->status());
        bytes_expected_ += statuses_.back().size;
    }
    std::erase_if(statuses_, [](const FileStatus& status) { return status.kind != FileStatus::Kind::file; });
    if (state_folder_.empty()) return;
    progress_.addresses = settled_addresses(addresses, state_folder_);
    if (setup.saved) resume(setup, FileProgress::decode(*setup.saved));
}

void FileReader::resume(const dataflow::SourceSetup& setup, FileProgress saved) {
    check_same_addresses(setup, progress_.addresses, saved.addresses);
    progress_.rest = std::move(saved.rest);
    std::map<std::string, Planned> unread;
    std::vector<std::string> order;
    for (Planned& planned : std::exchange(plan_, {})) {
        order.push_back(settled_path(planned.path, state_folder_));
        unread.emplace(order.back(), std::move(planned));
    }
    for (FileProgress::Entry& entry : saved.entries) {
        auto planned = unread.extract(entry.path);
        std::optional<std::string> difference;
        if (planned) {
            const std::unique_ptr<runtime::File> file = open(planned.mapped().path);
            difference = entry.mark.difference(*file);
            if (!difference && !entry.bookmark && file->status().size != entry.mark.length)
                difference = "has grown since it was read to its end";
        } else if (entry.bookmark) {
            difference = "was being read, and is gone";
        }
        if (difference && entry.path == standard_stream) {
            unread.insert(std::move(planned));  // Other input has been piped in.
        } else if (difference) {
            const std::string& name = planned ? planned.mapped().name : entry.path;
            dataflow::refuse_to_resume(state_folder_, setup.name,
                                       fmt::format("input {} of source \"{}\" {}", name, setup.name, *difference),
                                       "put the file back as it was");
        } else if (entry.bookmark) {
            plan_.push_back(std::move(planned.mapped()));
            plan_.back().from = *entry.bookmark;
        } else {
            bytes_read_ += planned ? entry.mark.length : 0;
            progress_.entries.push_back(std::move(entry));
        }
    }
    for (const std::string& path : order) {
        if (auto planned = unread.extract(path)) plan_.push_back(std::move(planned.mapped()));
    }
    if (!plan_.empty() && plan_.front().from.offset != 0) {
        taking_ = reading_ = open_next();
        taken_to_ = plan_.front().from;
    }
    update_readable();
}

std::unique_ptr<runtime::File> FileReader::open(const std::string& path) const {
    if (path == standard_stream) return std::make_unique<runtime::File>(file_system_, runtime::Access::read);
    return std::make_unique<runtime::File>(file_system_, path, runtime::Access::read);
}

std::shared_ptr<FileReader::Open> FileReader::open_next() {
    const Planned& plan = plan_[next_file_++];
    auto next = std::make_shared<Open>(Open{open(plan.path), &plan});
    next->status = next->file->status();
    // Files such as those in /proc have no size. Standard input may have been read from before we got it.
    next->is_stream = next->status.kind != FileStatus::Kind::file || next->status.size == 0 ||
                      (plan.path == standard_stream && state_folder_.empty());
    next->cutter.emplace(plan.name, format_->framer(), plan.from);

    std::vector<std::unique_ptr<Filter>> filters = filters_for(plan.path, encoding_);
    if (next->is_stream || !filters.empty()) {
        next->serial =
            std::make_unique<SerialReader>(*next->file, next->is_stream, std::move(filters), plan.from.offset);
    } else {
        next->next_offset = plan.from.offset;
        bytes_read_ += plan.from.offset;
    }
    if (next->is_stream && !progress_.rest.empty()) {
        Block rest(0);
        rest.memory.append(std::exchange(progress_.rest, {}));
        next->cutter->add(next->next_block++, std::move(rest),
                          [&](Piece piece) { ready_.push_back({next, std::move(piece)}); });
    }
    return next;
}

runtime::Task<> FileReader::pump(runtime::Shard& shard, const std::function<void()>& arrived) {
    const auto may_read = [this] { return is_readable_.load(std::memory_order_relaxed) && !is_winding_down_; };
    while (true) {
        co_await shard.yield_until(may_read);
        std::unique_lock lock(mutex_);
        if (!may_read()) continue;
        Block block(block_bytes_);
        const Claim claimed = claim(block.room());
        lock.unlock();

        Open& from = *claimed.from;
        if (from.serial) {
            const std::uint64_t before = from.serial->bytes_read();
            co_await from.serial->fill(shard, block, is_winding_down_);
            bytes_read_ += from.serial->bytes_read() - before;
        } else {
            const std::size_t size = std::min<std::uint64_t>(block.room(), from.status.size - claimed.offset);
            const std::span<char> room(block.memory.extend(size), size);
            const std::size_t read = co_await from.file->read(shard, room, claimed.offset);
            if (read != size) throw Error(from.plan->name + ": the file became shorter while it was being read");
            block.is_last = claimed.offset + size == from.status.size;
            bytes_read_ += size;
        }
        block.line_feeds = count_line_feeds(block.text());
        deliver(claimed, std::move(block));
        arrived();
    }
}

FileReader::Claim FileReader::claim(std::size_t bytes) {
    if (!reading_) reading_ = open_next();
    Claim claimed{reading_, reading_->next_block++, reading_->next_offset};
    reading_->next_offset += bytes;
    reading_->is_all_claimed = !reading_->serial && reading_->next_offset >= reading_->status.size;
    ++blocks_out_;
    update_readable();
    return claimed;
}

void FileReader::deliver(const Claim& claimed, Block block) {
    const std::lock_guard lock(mutex_);
    block_bytes_ = block_bytes_after(block, most_block_bytes_);
    Cutter& cutter = *claimed.from->cutter;
    blocks_out_ -= cutter.add(claimed.number, std::move(block),
                              [&](Piece piece) { ready_.push_back({claimed.from, std::move(piece)}); });
    if (cutter.has_ended()) ready_.push_back({std::exchange(reading_, nullptr)});
    update_readable();
}

void FileReader::update_readable() {
    const bool has_more =
        reading_ ? !reading_->is_all_claimed && (!reading_->serial || blocks_out_ == 0) : next_file_ < plan_.size();
    is_readable_ = has_more && ready_.size() + blocks_out_ < shards_.size();
}

bool FileReader::is_drained() {
    const std::lock_guard lock(mutex_);
    return blocks_out_ == 0 &&
           std::ranges::none_of(ready_, [](const Ready& ready) { return ready.piece && ready.from->is_stream; });
}

void FileReader::pass_ended_files() {
    for (; !ready_.empty() && !ready_.front().piece; ready_.pop_front()) {
        const Open& ended = *ready_.front().from;
        if (!state_folder_.empty() && !ended.is_stream) progress_.entries.push_back(entry_for(ended, std::nullopt));
        taking_ = nullptr;
    }
}

std::optional<FileReader::Taken> FileReader::take() {
    const std::lock_guard lock(mutex_);
    const std::size_t before = ready_.size();
    pass_ended_files();
    std::optional<Taken> taken;
    if (!ready_.empty()) {
        taking_ = std::move(ready_.front().from);
        taken = Taken{std::move(*ready_.front().piece), taking_->plan->name};
        taken_to_ = taken->piece.end;
        ready_.pop_front();
        pass_ended_files();
    }
    update_readable();
    if (ready_.size() != before && (is_readable_ || is_winding_down_)) shards_.notify_all();
    return taken;
}

bool FileReader::is_at_stream() {
    const std::lock_guard lock(mutex_);
    return reading_ && reading_->is_stream;
}

bool FileReader::has_ended() {
    const std::lock_guard lock(mutex_);
    return ready_.empty() && !reading_ && next_file_ == plan_.size();
}

FileProgress::Entry FileReader::entry_for(const Open& open, std::optional<Bookmark> bookmark) const {
    const std::uint64_t length = bookmark && !open.serial ? bookmark->offset : open.status.size;
    return {settled_path(open.plan->path, state_folder_), FileMark::of(*open.file, length), std::move(bookmark)};
}

std::string FileReader::save() {
    const std::lock_guard lock(mutex_);
    FileProgress progress = progress_;
    if (taking_ && !taking_->is_stream) progress.entries.push_back(entry_for(*taking_, taken_to_));
    if (is_winding_down_ && reading_ && reading_->is_stream) progress.rest = reading_->cutter->rest();
    return progress.encode();
}

void FileReader::report(Summary& summary) const {
    summary.bytes_in += bytes_read_;
    summary.bytes_expected += bytes_expected_;
}

}  // namespace keyline::connector
