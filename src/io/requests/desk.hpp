#pragma once

#include "dataflow/position.hpp"
#include "runtime/shard.hpp"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

/// Sources whose records come in requests, each of which gets exactly one response.
namespace keyline::io::requests {

/// A request's number, modulo the shards, is the shard that received it.
using RequestId = std::uint64_t;
inline constexpr RequestId nobody = 0;

/// What one batch of a reply sink has to say.
struct Replies {
    Array<RequestId> requests;
    /// Empty if all are 200.
    Array<std::uint16_t> statuses;
    ByteRows bodies;
    std::string_view content_type;
    /// For calls from the program itself.
    ColumnPtr values;

    dataflow::Positions positions;
    /// Of the sink, to choose between replies at one position.
    std::uint16_t rank = 0;
    /// The sink has its records in order. Otherwise only the sole record of a request is sure to be its first.
    bool is_ordered = false;
    /// They wait until the entries before this one are synced, besides those of their own requests.
    std::uint64_t needs_synced = 0;
};

/// A response that is no record.
struct Verdict {
    enum class Kind : std::uint8_t { accepted, dropped, failed, timed_out, stopped };

    /// For a client that gets an error.
    std::string_view text() const;

    Kind kind = Kind::accepted;
    /// Why it failed, or if it is accepted, why the first of its `rejected` records did.
    std::string_view reason;
    std::uint32_t records = 0;
    std::uint32_t rejected = 0;
};

/// Those who wait for the responses to a group of requests. Each is given one, on the shard that received it.
class Callers {
public:
    virtual ~Callers() = default;
    virtual void reply(std::size_t request, const Replies& replies, std::uint32_t row) = 0;
    virtual void tell(std::size_t request, const Verdict& verdict) = 0;
};

/// The requests that a shard received in one turn.
struct Group {
    struct Request {
        std::uint32_t records = 0;
        bool is_answered = false;
        /// The earliest so far.
        const Replies* replies = nullptr;
        std::uint32_t row = 0;

        // Other shards write these, before the group is settled.
        /// How many of its records wait in steps that may answer it later.
        std::atomic<int> held = 0;
        std::uint32_t rejected = 0;
    };

    Group(std::unique_ptr<Callers> callers, std::size_t size) : callers(std::move(callers)), requests(size) {}

    std::unique_ptr<Callers> callers;
    std::vector<Request> requests;
    RequestId first = nobody;
    std::uint64_t needs_synced = 0;
    runtime::Duration due{};
    runtime::Duration opened_at{};  // By the clock of tasks.
    std::vector<std::shared_ptr<const Replies>> kept;
    /// Of records that had waited.
    std::map<std::size_t, std::string> later_failures;
    bool is_settled = false;
    bool is_touched = false;
    std::atomic<bool> is_closed = false;

    // For the shard that settles its chunks.
    std::size_t unsettled_chunks = 0;
    std::map<std::size_t, std::string> failures;
};

/// Says that a record which had waited in a step has been through the rest of the job.
struct Release {
    RequestId request = nobody;
    /// By how much that changes the number of its request's records that wait.
    int held = 0;
    std::string failure;
};

/// Knows which requests of one source on one shard still lack their response, and gives it as soon as it is sure.
class alignas(64) Desk {
public:
    struct Rules {
        /// With none, a request only brings records, and has no time limit.
        unsigned reply_sinks = 0;
        runtime::Duration timeout{};
    };

    Desk(runtime::Shard& shard, unsigned shards, Rules rules) : shard_(shard), shards_(shards), rules_(rules) {}

    // Any shard may call these.
    void post(std::shared_ptr<const Replies> replies);
    void post(Release release);
    /// Says that all its records have been through the job.
    void post_settled(std::shared_ptr<Group> group);

    // The rest is for its own shard.
    /// Groups come in the order of their numbers.
    void open(std::shared_ptr<Group> group);
    /// `synced` is how many entries of the source's log are safe.
    bool has_work(std::uint64_t synced) const;
    void work(std::uint64_t synced);
    /// The steady time at which `work` has to be called anyway.
    std::optional<runtime::Duration> deadline() const;

    /// From now on, no request waits for a later record, and none at all beyond this time.
    void stop(runtime::Duration by);
    bool is_empty() const { return open_.empty(); }

private:
    template <class Item>
    void post_to(std::vector<Item>& box, Item item);
    /// Null unless the request is in an open group.
    const std::shared_ptr<Group>* group_of(RequestId request) const;
    std::size_t number_in(const Group& group, RequestId request) const { return (request - group.first) / shards_; }
    void take(const std::shared_ptr<const Replies>& replies);
    void take(Release& release);
    void touch(const std::shared_ptr<Group>& group);
    void advance(Group& group);
    std::optional<Verdict> verdict_on(const Group& group, std::size_t number) const;
    bool has_waited_out(const Group& group) const;
    void give_up(Group& group, Verdict::Kind why);
    void close(Group& group);

    runtime::Shard& shard_;
    const unsigned shards_;
    const Rules rules_;
    std::map<RequestId, std::shared_ptr<Group>> open_;
    /// Those with news, which waits for their sync.
    std::vector<std::shared_ptr<Group>> touched_;
    std::uint64_t seen_synced_ = 0;
    bool has_new_work_ = false;
    std::optional<runtime::Duration> stops_by_;

    struct Mail {
        std::vector<std::shared_ptr<const Replies>> replies;
        std::vector<Release> releases;
        std::vector<std::shared_ptr<Group>> settled;
    };
    Mail taken_;
    alignas(64) std::mutex mutex_;
    Mail mail_;
    std::atomic<bool> has_mail_ = false;
};

}  // namespace keyline::io::requests
