#pragma once

#include "io/requests/chunk.hpp"
#include "io/requests/tracker.hpp"

namespace keyline::detail {
class Calls;
}

namespace keyline::io::requests {

class Port;

/// What a checkpoint has of a source.
struct Saved {
    std::string encode() const;
    static Saved decode(std::string_view bytes);

    /// Tells its log from one that was reset.
    std::uint64_t identity = 0;
    LogPlace place;
    /// That of the next new record, unless the log has more.
    std::uint64_t offset = 0;
    /// No request so far has had this number or a higher one.
    RequestId reserved = nobody;
};

/// Puts the requests that all shards receive in one order, which is that of its log, and has a desk on each shard for
/// their responses. Records go through the job while their log is being synced.
class Source final : public dataflow::Source {
public:
    Source(std::shared_ptr<const Spec> spec, const dataflow::SourceSetup& setup);
    ~Source() override;

    const Spec& spec() const { return *spec_; }
    bool has_room() const;
    std::uint64_t chunks_queued() const { return chunks_queued_; }
    /// If not, the shards are notified when it has.
    bool has_taken(std::uint64_t chunks);
    bool is_stopping() const { return is_stopping_; }
    /// On the shard that received them. A request with a bad record is answered at once, and leaves no trace.
    void admit(runtime::Shard& shard, const std::shared_ptr<Parcel>& parcel, std::unique_ptr<Callers> callers);

    // For operators.
    Tracker& tracker() { return tracker_; }
    void post(const std::shared_ptr<const Replies>& replies);
    /// What has to be synced for all that has been read to be safe.
    std::uint64_t log_end() const { return log_ ? log_->end() : 0; }

    runtime::Task<> pump(runtime::Shard& shard, const std::function<void()>& arrived) override;
    void wind_down() override;
    bool is_drained() override;
    std::shared_ptr<dataflow::Chunk> take() override;
    bool has_ended() override;
    bool is_behind() override { return is_replaying_ || queued_bytes_ != 0; }
    bool has_read_present() override { return !is_replaying_; }
    std::string save() override;
    bool reserves_numbers() const override { return true; }
    void sync() override;
    void acknowledge(bool is_last) override;
    bool has_clients() const override { return true; }
    void note_settled(dataflow::Feed& feed, dataflow::ChunkNumber begin, dataflow::ChunkNumber end,
                      const std::vector<dataflow::Reject>& rejects) override {
        tracker_.settle(feed, begin, end, rejects);
    }
    void end_requests() override;
    void report(Summary& summary) const override;
    void measure(SourceMetrics& metrics) const override;

private:
    void open_log(const std::string& state_folder);
    void join(const std::vector<dataflow::Source*>& earlier);
    std::uint64_t synced() const { return log_ ? log_->synced() : 0; }

    runtime::Task<> tend_desk(runtime::Shard& shard);
    runtime::Task<> replay(runtime::Shard& shard);
    runtime::Task<> take_calls(runtime::Shard& shard);
    void replay_entry(std::string_view entry, LogPlace place);
    void enter(runtime::Shard& shard, const std::shared_ptr<Parcel>& parcel, std::vector<Piece> pieces,
               const std::shared_ptr<Group>& group);
    void enqueue(const std::shared_ptr<Parcel>& parcel, std::vector<Piece> pieces, std::optional<LogPlace> place,
                 const std::shared_ptr<Group>& group);
    void start_sync();

    const std::shared_ptr<const Spec> spec_;
    const std::string name_;
    runtime::Platform& platform_;
    const runtime::Shards& shards_;
    const std::function<void()> arrived_here_;
    const std::size_t most_waiting_bytes_;
    std::atomic<const std::function<void()>*> arrived_ = nullptr;
    std::optional<Unpacker> unpacker_;
    std::optional<connector::RequestLog> log_;
    std::shared_ptr<Port> port_;
    bool serves_port_ = false;
    /// The next request's, which all sources of a run share.
    std::shared_ptr<std::atomic<RequestId>> numbers_;
    std::deque<Desk> desks_;
    Tracker tracker_;

    std::mutex mutex_;
    std::deque<std::shared_ptr<Chunk>> queue_;
    std::uint64_t next_offset_ = 0;
    Saved taken_;
    std::atomic<std::uint64_t> saved_entry_ = 0;
    std::atomic<std::size_t> queued_bytes_ = 0;
    std::atomic<std::uint64_t> chunks_queued_ = 0;
    std::atomic<std::uint64_t> chunks_taken_ = 0;
    std::atomic<bool> is_take_awaited_ = false;

    std::atomic<bool> is_replaying_ = false;
    std::atomic<bool> is_syncing_ = false;
    std::atomic<bool> has_failed_sync_ = false;
    std::atomic<bool> is_stopping_ = false;
    std::atomic<bool> is_ending_ = false;
    std::atomic<unsigned> busy_desks_;
    std::atomic<std::uint64_t> refused_ = 0;
};

}  // namespace keyline::io::requests
