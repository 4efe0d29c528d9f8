#pragma once

#include "dataflow/run/layout.hpp"

#include <atomic>

namespace keyline::dataflow {

struct Message {
    // One comes and goes with every batch, so they are recycled as buffers are.
    static void* operator new(std::size_t size) { return Buffer::allocate(size); }
    static void operator delete(void* message, std::size_t size) { Buffer::free(message, size); }

    Batch batch;
    unsigned sender = 0;
    /// The rows before this one have been taken.
    std::size_t begin = 0;
    bool is_credited = false;
};
using MessagePtr = std::unique_ptr<Message>;

/// The queues of one edge: one for each receiver, in which each sender's messages keep their order. Sending never
/// fails and never waits. A sender waits for credit afterwards, so whatever it knows is out before it suspends.
class Channel {
public:
    Channel(const Layout& layout, const Edge& edge, const runtime::Shards& shards);
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel();

    const Edge& edge() const { return edge_; }
    /// Each shard talks only to itself.
    bool is_local() const { return is_local_; }
    /// Each chunk comes from one sender, and the others say nothing about it.
    bool is_dealt() const { return is_dealt_; }
    /// A sender that has no records for a receiver need not send it a frontier, if `publish` can say that.
    bool publishes() const { return !is_local_ && !is_dealt_; }
    unsigned senders() const { return senders_; }
    unsigned receivers() const { return receivers_; }

    // For senders.
    void send(unsigned sender, unsigned receiver, Batch&& batch);
    /// Tells all receivers of a frontier that has no tail, after what has been sent.
    void publish(unsigned sender, std::uint64_t head);
    /// If not, the sender is notified when it has.
    bool has_credit(unsigned sender);

    // For receivers.
    /// It holds for a receiver once that has found no message to be on its way.
    const std::atomic<std::uint64_t>& published(unsigned sender) const;
    bool has_message_on_its_way(unsigned receiver) const;
    /// Null if nothing has arrived.
    MessagePtr receive(unsigned receiver);
    void return_credit(unsigned sender, unsigned receiver);

    /// Any thread may call it.
    std::uint64_t messages_sent() const;

private:
    struct Queue;
    struct Sender;

    const Edge& edge_;
    const runtime::Shards& shards_;
    bool is_local_;
    bool is_dealt_;
    unsigned senders_;
    unsigned receivers_;
    std::uint64_t credits_;
    std::vector<std::unique_ptr<Queue>> queues_;
    std::vector<std::unique_ptr<Sender>> from_;
};

}  // namespace keyline::dataflow
