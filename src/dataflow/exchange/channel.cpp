#include "dataflow/exchange/channel.hpp"

#include <concurrentqueue/concurrentqueue.h>

namespace keyline::dataflow {
namespace {

struct Traits : moodycamel::ConcurrentQueueDefaultTraits {
    // NOLINTBEGIN(readability-identifier-naming): the library names these.
    static constexpr std::size_t EXPLICIT_INITIAL_INDEX_SIZE = 2;
    static constexpr std::size_t INITIAL_IMPLICIT_PRODUCER_HASH_SIZE = 0;
    // NOLINTEND(readability-identifier-naming)
};

/// The chunks in flight are limited already, so a sender of whole chunks gets enough credit to ride out a receiver's
/// slow moments. Other senders may multiply records, and all of them send at once.
constexpr std::uint64_t dealt_credits = 32;
constexpr std::uint64_t spread_credits = 8;

}  // namespace

struct Channel::Queue {
    struct alignas(64) Returned {
        std::atomic<std::uint64_t> count = 0;
    };

    explicit Queue(unsigned senders) : returned(senders) {}

    moodycamel::ConcurrentQueue<Message*, Traits> messages{0};
    moodycamel::ConsumerToken token{messages};
    std::vector<Returned> returned;  // To each sender.
    /// Looking at the queue means looking at every sender's part of it, so an idle receiver watches this instead. A
    /// message is counted before it is queued.
    alignas(64) std::atomic<std::uint64_t> announced = 0;
    alignas(64) std::uint64_t received = 0;
};

struct Channel::Sender {
    struct Way {
        std::optional<moodycamel::ProducerToken> token;
        std::uint64_t sent = 0;
        std::uint64_t returned = 0;  // As last seen.
    };

    explicit Sender(unsigned receivers) : ways(receivers) {}

    std::vector<Way> ways;
    alignas(64) std::atomic<bool> is_starved = false;
    alignas(64) std::atomic<std::uint64_t> published = 0;
};

Channel::Channel(const Layout& layout, const Edge& edge, const runtime::Shards& shards) : edge_(edge), shards_(shards) {
    const Spread from = layout.stages[edge.from].spread;
    const Spread to = layout.stages[edge.to].spread;
    is_local_ = shards.size() == 1 || (edge.routing == Routing::stay && from == to);
    is_dealt_ = from == Spread::dealt && !is_local_;
    senders_ = from == Spread::one ? 1 : shards.size();
    receivers_ = to == Spread::one ? 1 : shards.size();
    credits_ = is_dealt_ || edge.routing == Routing::progress ? dealt_credits : spread_credits;

    for (unsigned receiver = 0; receiver < receivers_; ++receiver) queues_.push_back(std::make_unique<Queue>(senders_));
    for (unsigned sender = 0; sender < senders_; ++sender) {
        from_.push_back(std::make_unique<Sender>(receivers_));
        for (unsigned receiver = 0; receiver < receivers_; ++receiver) {
            if (!is_local_ || receiver == sender)
                from_.back()->ways[receiver].token.emplace(queues_[receiver]->messages);
        }
    }
}

Channel::~Channel() {
    for (unsigned receiver = 0; receiver < receivers_; ++receiver) {
        while (receive(receiver)) {
        }
    }
}

void Channel::send(unsigned sender, unsigned receiver, Batch&& batch) {
    Sender::Way& way = from_[sender]->ways[receiver];
    Queue& queue = *queues_[receiver];
    MessagePtr message(new Message{std::move(batch), sender});
    queue.announced.fetch_add(1, std::memory_order_acq_rel);
    if (!queue.messages.enqueue(*way.token, message.get())) throw std::bad_alloc();
    std::ignore = message.release();
    ++way.sent;
    if (receiver != sender) shards_[receiver].notify();
}

void Channel::publish(unsigned sender, std::uint64_t head) {
    from_[sender]->published.store(head, std::memory_order_release);
    receivers_ == 1 ? shards_[0].notify() : shards_.notify_all();
}

bool Channel::has_credit(unsigned sender) {
    Sender& from = *from_[sender];
    for (unsigned receiver = 0; receiver < receivers_; ++receiver) {
        Sender::Way& way = from.ways[receiver];
        if (way.sent - way.returned < credits_) continue;
        const std::atomic<std::uint64_t>& returned = queues_[receiver]->returned[sender].count;
        way.returned = returned.load(std::memory_order_acquire);
        if (way.sent - way.returned < credits_) continue;
        if (!from.is_starved) from.is_starved = true;
        way.returned = returned;
        if (way.sent - way.returned >= credits_) return false;
    }
    if (from.is_starved.load(std::memory_order_relaxed)) from.is_starved = false;
    return true;
}

const std::atomic<std::uint64_t>& Channel::published(unsigned sender) const { return from_[sender]->published; }

bool Channel::has_message_on_its_way(unsigned receiver) const {
    return queues_[receiver]->received != queues_[receiver]->announced.load(std::memory_order_acquire);
}

MessagePtr Channel::receive(unsigned receiver) {
    Queue& queue = *queues_[receiver];
    Message* message = nullptr;
    if (!has_message_on_its_way(receiver) || !queue.messages.try_dequeue(queue.token, message)) return nullptr;
    ++queue.received;
    return MessagePtr(message);
}

void Channel::return_credit(unsigned sender, unsigned receiver) {
    ++queues_[receiver]->returned[sender].count;
    if (sender != receiver && from_[sender]->is_starved) shards_[sender].notify();
}

std::uint64_t Channel::messages_sent() const {
    std::uint64_t sent = 0;
    for (const std::unique_ptr<Queue>& queue : queues_) sent += queue->announced;
    return sent;
}

}  // namespace keyline::dataflow
