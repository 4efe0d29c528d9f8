#include "connector/follow/reader.hpp"

#include "connector/file_list.hpp"
#include "connector/follow/tracker.hpp"
#include "connector/follow/updates.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <mutex>

namespace keyline::connector::follow {
namespace {

using runtime::Duration;
using runtime::FileStatus;
using runtime::Task;

/// For file systems that give no notices. Looks at many files are further apart, so that they take little of a core.
constexpr Duration look_every = std::chrono::seconds(1);
constexpr int rest_per_look = 200;
constexpr int rest_per_wanted_look = 3;
constexpr std::size_t most_losses_kept = 100;

std::set<std::string> checked_outputs(const std::vector<std::string>& addresses, const dataflow::SourceSetup& setup) {
    std::set<std::string> outputs;
    for (const std::string& path : setup.outputs) outputs.insert(whole_path(path));
    for (const std::string& path : setup.rejects) outputs.insert(whole_path(path));
    for (const std::string& address : addresses) {
        const std::optional<FileStatus> status = setup.platform.files().status(address);
        if (status && status->kind == FileStatus::Kind::folder) refuse_folder(address);
        if (status && status->kind == FileStatus::Kind::stream)
            throw Error(render(
                {.place = address, .message = "a pipe or a device cannot be followed", .help = "remove `follow`"}));
        if (is_foreign_archive(address))
            throw Error(render({.place = address,
                                .message = "of compressed files, only `.gz` and `.zst` can be read",
                                .help = "unpack it, or compress it with gzip or zstd"}));
        if (!is_pattern(address) && outputs.contains(whole_path(address))) dataflow::refuse_to_write_input(address);
        for (const std::string& path : setup.outputs) {
            if (would_match(address, path)) dataflow::refuse_to_write_input(path);
        }
    }
    return outputs;
}

/// Whichever shard is free reads the next block or looks at the folders, one at a time, and queues what comes of it.
/// Shard 0 hears the kernel's notices.
class FollowingReader final : public dataflow::Source {
public:
    FollowingReader(const std::vector<std::string>& addresses, Spelling spelling, const dataflow::SourceSetup& setup,
                    std::unique_ptr<TextChunks> chunks)
        : platform_(setup.platform),
          shards_(setup.shards),
          state_folder_(
              runtime::folder_of(whole_path((setup.state_folder.empty() ? "." : setup.state_folder) + "/name"))),
          addresses_(settled_addresses(addresses, setup.state_folder.empty() ? "." : setup.state_folder)),
          spelling_(std::move(spelling)),
          chunks_(std::move(chunks)),
          most_block_bytes_(std::bit_floor(setup.chunk_bytes)),
          block_bytes_(std::min(most_block_bytes_, first_block_bytes)) {
        std::optional<Progress> saved;
        if (setup.saved) saved = Progress::decode(*setup.saved, state_folder_);
        if (saved) check_same_addresses(setup, addresses_, saved->addresses);
        tracker_.emplace(platform_, watch_, addresses, checked_outputs(addresses, setup),
                         saved ? std::optional(std::move(saved->entries)) : std::nullopt,
                         saved && saved->folder_inode != 0 && saved->folder_inode != folder_inode());
        Tracker::Findings findings = tracker_->look();
        if (const auto fault = std::ranges::find(findings.waits, true, &Wait::is_fault); fault != findings.waits.end())
            throw Error(fault->what + ": " + fault->why);
        findings.has_changes = true;
        accept(std::move(findings));
        end_work();
        for (const std::unique_ptr<Track>& track : tracker_->tracks()) files_.push_back(track->status);
    }

    Task<> pump(runtime::Shard& shard, const std::function<void()>& arrived) override {
        const bool listens = shard.index() == 0;
        if (listens) watch_.listen(shard.reactor());
        std::optional<Duration> due;
        const auto look_due = [&] {
            return listens && !is_working_ && !is_winding_down_ ? std::optional(look_at_.load()) : std::nullopt;
        };
        const auto is_called_for = [&] { return may_work() || (listens && (watch_.has_heard() || due != look_due())); };
        while (true) {
            due = look_due();
            co_await shard.until(is_called_for, due);
            if (listens && watch_.has_heard()) hear(shard);
            const bool is_look_due = due && platform_.steady_clock() >= *due;
            if ((!may_work() && !is_look_due) || is_working_.exchange(true)) continue;
            const bool was_behind = is_behind();
            const bool has_queued = co_await work(shard);
            is_working_ = false;
            if (has_queued || was_behind) arrived();
            shards_[0].notify();
            co_await shard.take_turns();
        }
    }

    void wind_down() override { is_winding_down_ = true; }

    std::shared_ptr<dataflow::Chunk> take() override {
        std::optional<PlacedPiece> piece = updates_.take();
        if (!piece) return nullptr;
        if (updates_.pieces() + 1 >= shards_.size() && has_more_) shards_.notify_all();
        return chunks_->wrap(std::move(*piece));
    }

    bool has_ended() override { return false; }
    bool is_behind() override { return has_more_ || has_notices_ || updates_.pieces() != 0; }
    bool has_read_present() override { return updates_.is_present_taken(); }
    bool starts_at_present() const override { return true; }
    std::vector<FileStatus> files() const override { return files_; }

    std::string save() override {
        return Progress{addresses_, folder_inode(), updates_.entries()}.encode(state_folder_);
    }

    void report(Summary& summary) const override {
        chunks_->report(summary);
        summary.bytes_in += bytes_read_;
        const std::lock_guard lock(mutex_);
        summary.waits.insert(summary.waits.end(), waits_.begin(), waits_.end());
        summary.losses.insert(summary.losses.end(), losses_.begin(), losses_.end());
    }

    void measure(SourceMetrics& metrics) const override { metrics.lag_bytes = bytes_behind_; }

private:
    std::uint64_t folder_inode() const { return platform_.files().status(state_folder_).value_or(FileStatus()).inode; }
    bool has_room() const { return updates_.pieces() < shards_.size(); }
    bool may_work() const { return (has_notices_ || (has_more_ && has_room())) && !is_working_ && !is_winding_down_; }

    void hear(runtime::Shard& shard) {
        const std::lock_guard lock(mutex_);
        watch_.take(shard.reactor(), notices_);
        has_notices_ = true;
    }

    /// Says whether it has queued anything.
    Task<bool> work(runtime::Shard& shard) {
        const std::uint64_t before = updates_.added();
        if (has_notices_) take_notices();
        if (const Duration start = platform_.steady_clock(); start >= look_at_.load()) {
            Tracker::Findings findings;
            const std::function<void()> look = [&] { findings = tracker_->look(); };
            co_await shard.offload(look);
            look_took_ = platform_.steady_clock() - start;
            accept(std::move(findings));
        }
        if (!pending_.empty() && has_room()) co_await read_first(shard);
        end_work();
        co_return updates_.added() != before;
    }

    void take_notices() {
        std::unique_lock lock(mutex_);
        const runtime::FileWatch::Notices notices = std::exchange(notices_, {});
        has_more_ = true;
        has_notices_ = false;
        lock.unlock();
        if (notices.has_renames) want_look();
        for (const runtime::FileWatch::Id watch : notices.written) {
            const std::optional<std::size_t> number = tracker_->watched_by(watch);
            if (!number) want_look();
            if (!number || !tracker_->tracks()[*number]->is_read()) continue;
            Track& track = *tracker_->tracks()[*number];
            track.has_more = true;
            track.is_suspect |= track.is_unmarked();
            if (track.is_suspect) want_look();
            enlist(*number);
        }
    }

    void want_look() {
        wants_look_ = true;
        look_at_ = std::min(look_at_.load(), looked_ + rest_per_wanted_look * look_took_);
    }

    void wait_for_look() {
        tracker_->hold_back();
        want_look();
    }

    void enlist(std::size_t number) {
        const Track& track = *tracker_->tracks()[number];
        if (track.is_ready()) pending_.emplace(!track.goal, number);
    }

    void accept(Tracker::Findings findings) {
        looked_ = platform_.steady_clock();
        look_at_ = looked_ + std::max(look_every, rest_per_look * look_took_);
        wants_look_ = false;
        if (findings.needs_another) want_look();
        pending_.clear();
        std::vector<Entry> entries;
        std::uint64_t behind = 0;
        for (std::size_t number = 0; const std::unique_ptr<Track>& track : tracker_->tracks()) {
            if (!track->has_more) track->goal.reset();
            // A file that has been rotated meanwhile is read to its end before its successor.
            if (track->has_more && !is_present_read_ && findings.has_changes) track->goal = track->status.size;
            if (track->has_more) behind += track->status.size - std::min(track->status.size, offset_of(*track));
            if (findings.has_changes) entries.push_back(static_cast<const Entry&>(*track));
            enlist(number++);
        }
        bytes_behind_ = behind;
        for (PlacedPiece& piece : findings.remains) updates_.add({.piece = std::move(piece)});
        if (findings.has_changes) updates_.add({.entries = std::move(entries)});

        const std::lock_guard lock(mutex_);
        waits_ = std::move(findings.waits);
        losses_.insert(losses_.end(), findings.losses.begin(), findings.losses.end());
        while (losses_.size() > most_losses_kept) losses_.pop_front();
    }

    static std::uint64_t offset_of(const Track& track) {
        return track.cursor ? track.cursor->offset() : track.at.bookmark.offset;
    }

    Task<> read_first(runtime::Shard& shard) {
        const std::size_t number = pending_.extract(pending_.begin()).value().second;
        Track& track = *tracker_->tracks()[number];
        const std::function<void(Piece)> emit = [&](Piece piece) {
            updates_.add({PlacedPiece::of_file(std::move(piece), track.cursor->name()), std::pair(number, track.at)});
        };
        if (!track.is_ready()) co_return;
        track.is_suspect = !open_cursor(track);
        if (track.is_suspect) co_return wait_for_look();
        const std::uint64_t before = track.cursor->offset();
        const Cursor::Outcome outcome = co_await track.cursor->advance(shard, block_bytes_, most_block_bytes_, emit);
        bytes_read_ += track.cursor->offset() - before;
        bytes_behind_ -= std::min(bytes_behind_.load(), track.cursor->offset() - before);
        track.is_broken = outcome == Cursor::Outcome::spoiled;
        if (track.is_broken) co_return wait_for_look();
        if (outcome == Cursor::Outcome::dry || track.cursor->offset() > track.goal) track.goal.reset();
        if (outcome == Cursor::Outcome::more) co_return enlist(number);
        rest(track, emit);
        updates_.add({.moved = std::pair(number, track.at)});
    }

    bool open_cursor(Track& track) {
        try {
            if (!track.file) track.file = open_if_same(platform_.files(), track.path, track.status);
            if (track.file && !track.cursor) track.cursor = std::make_unique<Cursor>(track.file, spelling_, track.at);
            return track.cursor != nullptr;
        } catch (const Error&) {
            return false;  // The next look says why.
        }
    }

    /// After all that is there has been read.
    void rest(Track& track, const std::function<void(Piece)>& emit) {
        track.has_more = false;
        const FileStatus status = track.file->status();
        const bool is_over = is_compressed(track.file->name()) ? track.cursor->has_whole_archive()
                                                               : tracker_->is_abandoned(track, status);
        if (is_over && status.size == track.cursor->offset()) {
            track.cursor->finish(emit);
            track.at.is_finished = true;
            track.cursor = nullptr;
        }
        if (!track.is_kept_open) track.close();
    }

    void end_work() {
        has_more_ = !pending_.empty();
        if (is_present_read_ || wants_look_ || (has_more_ && !pending_.begin()->first)) return;
        is_present_read_ = true;
        updates_.add({.ends_present = true});
    }

    runtime::Platform& platform_;
    const runtime::Shards& shards_;
    const std::string state_folder_;
    const std::string addresses_;
    const Spelling spelling_;
    const std::unique_ptr<TextChunks> chunks_;
    const std::size_t most_block_bytes_;
    runtime::FileWatch watch_;
    std::vector<FileStatus> files_;
    Updates updates_;

    std::atomic<bool> is_working_ = false;  // Whoever sets it owns these.
    std::size_t block_bytes_;
    std::optional<Tracker> tracker_;
    /// The numbers of the tracks that have more, with those first that had it when the run started.
    std::set<std::pair<bool, std::size_t>> pending_;
    Duration looked_{};
    Duration look_took_{};
    bool wants_look_ = false;
    bool is_present_read_ = false;

    mutable std::mutex mutex_;
    runtime::FileWatch::Notices notices_;
    std::vector<Wait> waits_;
    std::deque<std::string> losses_;

    std::atomic<Duration> look_at_{};
    std::atomic<bool> has_notices_ = false;
    std::atomic<bool> has_more_ = false;
    std::atomic<bool> is_winding_down_ = false;
    std::atomic<std::uint64_t> bytes_read_ = 0;
    std::atomic<std::uint64_t> bytes_behind_ = 0;
};

}  // namespace

std::unique_ptr<dataflow::Source> make_reader(const std::vector<std::string>& addresses, Spelling spelling,
                                              const dataflow::SourceSetup& setup, std::unique_ptr<TextChunks> chunks) {
    return std::make_unique<FollowingReader>(addresses, std::move(spelling), setup, std::move(chunks));
}

}  // namespace keyline::connector::follow
