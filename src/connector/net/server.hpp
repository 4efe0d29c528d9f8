#pragma once

#include "connector/net/address.hpp"
#include "connector/net/protocol.hpp"

namespace keyline::connector::net {

class InputMemory;

/// A listening socket whose clients are spread over the shards, each of which serves its own in one coroutine.
///
/// A connection has 2 KiB to read into, and longer input shares `input_bytes`. When that or the number of connections
/// runs out, the clients that hold it and are silent or slow are closed, and the others wait. Destroy it only once the
/// shards' transfers have been cancelled, and before its protocols.
class Server {
public:
    /// Binds at once. The caller has checked the address against its `Guard`. Throws `Error`.
    Server(Address address, const runtime::Shards& shards, std::size_t input_bytes = 16 << 20);
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server();

    /// With the port that it was given, if it asked for 0.
    const Address& address() const { return address_; }

    /// Every shard runs this, with a protocol of its own. It never ends.
    runtime::Task<> serve(runtime::Shard& shard, Protocol& protocol);

    // Any thread may call these.
    /// Takes no more clients, and cuts each one's input after what has arrived. Those that take over two seconds to be
    /// answered or to take their output are closed, but none only because the protocol has no room.
    void wind_down();
    /// After that: all connections have gone. Shard 0 is notified when this becomes true.
    bool is_drained() const { return undrained_ == 0; }
    std::size_t connections() const;

private:
    class Station;

    void accept_clients();

    Address address_;
    runtime::Descriptor socket_;
    /// Readable when the socket is. A ring that watched the socket itself would keep its port for a while after a kill.
    runtime::Descriptor doorbell_;
    const runtime::Shards& shards_;
    const std::size_t most_connections_;
    std::unique_ptr<InputMemory> memory_;
    std::vector<std::unique_ptr<Station>> stations_;
    std::atomic<bool> is_winding_down_ = false;
    std::atomic<bool> is_listening_ = true;
    std::atomic<bool> is_full_ = false;
    std::atomic<unsigned> undrained_;
};

}  // namespace keyline::connector::net
