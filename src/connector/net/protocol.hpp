#pragma once

#include "base/names.hpp"
#include "runtime/reactor.hpp"

#include <span>

// What a server and the protocol that it speaks see of each other. All of it belongs to one shard.
namespace keyline::connector::net {

/// A connection, as its session sees it.
class Client {
public:
    enum class Input : std::uint8_t {
        open,
        ended,  // The client has said that nothing follows.
        cut,    // The connection broke, or the server is stopping or has given up on it.
    };

    virtual ~Client() = default;

    // For `Session::advance` only.
    /// What has arrived and has not been dropped. It may be changed in place, and may move between calls.
    /// A framer may read its padding past the end.
    virtual std::span<char> input() = 0;
    /// Removes bytes from the start of the input.
    virtual void drop(std::size_t size) = 0;
    virtual Input state() const = 0;
    /// Its `HOST:PORT`.
    virtual std::string peer() const = 0;

    /// What is added here is sent at the end of the turn, in which the session is then advanced again.
    virtual Array<char>& output() = 0;
};

/// One connection's part of a protocol.
class Session {
public:
    enum class Wish : std::uint8_t {
        input,   // Once the input is no longer open, this is `close`.
        room,    // It has left input for when `Protocol::has_room`.
        output,  // It reads no more until something has been added to the output.
        close,   // After the output has been sent.
    };

    virtual ~Session() = default;

    /// Takes what it can of the input. It has to bound what it leaves there. Unless it asks to close, or the job
    /// fails, it is called at least once after the input has ended or been cut.
    virtual Wish advance() = 0;
};

/// One shard's part of a protocol. A turn of the server is `take_news`, the advance of every session that something has
/// happened to, `end_turn`, and then one system call that sends and receives for them all.
class Protocol {
public:
    virtual ~Protocol() = default;

    /// The client outlives the session.
    virtual std::unique_ptr<Session> open(Client& client) = 0;

    // The shard asks these whenever it looks for work. Whoever changes an answer from another thread notifies it.
    virtual bool has_room() const { return true; }
    virtual bool has_news() const { return false; }
    /// The steady time by which it needs a turn. It is asked after each.
    virtual std::optional<runtime::Duration> deadline() const { return std::nullopt; }

    virtual void take_news() {}
    virtual void end_turn() {}
};

}  // namespace keyline::connector::net
