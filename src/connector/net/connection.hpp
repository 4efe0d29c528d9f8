#pragma once

#include "connector/net/protocol.hpp"
#include "runtime/descriptor.hpp"

#include <atomic>

namespace keyline::connector::net {

/// The memory that all connections of a server share for long input. When it is used up, one connection at a time may
/// go beyond it, so that some input is always completed. Any shard may call it.
class InputMemory {
public:
    explicit InputMemory(std::size_t bytes) : most_(bytes) {}

    /// Only a `connection` that is not null may go beyond it.
    bool take(std::size_t bytes, const void* connection);
    void give_back(std::size_t bytes, const void* connection, bool ends_favour);
    bool is_favoured(const void* connection) const { return favoured_ == connection; }

    /// The connections that wait for it.
    std::atomic<std::size_t> waiting = 0;

private:
    const std::size_t most_;
    std::atomic<std::size_t> used_ = 0;
    std::atomic<const void*> favoured_ = nullptr;
};

/// One client's socket, its buffers and its session, on one shard. It has at most one transfer in each direction.
class Connection final : public Client {
public:
    /// What it shares with the other connections of its shard.
    struct Home {
        runtime::Reactor& reactor;
        InputMemory& memory;
        std::vector<runtime::Transfer*> ended;
        /// Those that something has happened to.
        std::vector<Connection*> due;
        runtime::Duration now{};
    };
    /// What it waits for, besides its transfers.
    enum class Lack : std::uint8_t { nothing, room, memory };

    Connection(runtime::Descriptor socket, Home& home, Protocol& protocol);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() override { home_.memory.give_back(input_.capacity() - own_input_bytes, this, true); }

    std::span<char> input() override { return {input_.data() + begin_, end_ - begin_}; }
    void drop(std::size_t size) override { begin_ += size; }
    Input state() const override { return state_; }
    std::string peer() const override;
    Array<char>& output() override {
        make_due();
        return output_;
    }

    void make_due() {
        if (!std::exchange(is_due_, true)) home_.due.push_back(this);
    }
    void note_end(runtime::Transfer& transfer);
    /// The first half of its turn: lets the session take its input.
    void advance();
    /// The second half: starts its transfers.
    void start_transfers();

    /// Reads until it has caught up with the client, and no more.
    void stop_reading();
    /// Some time after that. Breaks off if it waits for the client, and else reads only what has arrived by now.
    void hurry();
    /// Ends it without waiting for the client.
    void break_off();
    /// Called every second or so. Breaks off if the client is slow to leave, or wastes what is short.
    void review(bool is_memory_short);

    Lack lack() const { return lack_; }
    /// Since when it has been waiting for its client to send or to take something, if it is.
    runtime::Duration silent_since() const {
        return is_receiving_ || is_sending_ ? active_at_ : runtime::Duration::max();
    }
    bool needs_review() const { return is_closing_ || input_.capacity() > own_input_bytes; }
    bool is_over() const { return is_closing_ && !is_receiving_ && !is_sending_ && !is_due_; }

private:
    /// What a connection has without asking. It is enough for most requests.
    static constexpr std::size_t own_input_bytes = 2 << 10;

    void set_mark() {
        mark_ = home_.now;
        since_mark_ = 0;
    }
    bool prepare_input();
    bool resize_input(std::size_t bytes, bool is_needed);
    void start(runtime::Transfer& transfer, char* data, std::size_t size);

    runtime::Descriptor socket_;
    Home& home_;
    Buffer input_;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
    Array<char> output_;
    Array<char> sent_;  // What the kernel is given.
    std::size_t sent_to_ = 0;
    runtime::Transfer receiving_;
    runtime::Transfer sending_;

    Input state_ = Input::open;
    Session::Wish wish_ = Session::Wish::input;
    Lack lack_ = Lack::nothing;
    bool is_due_ = false;
    // These stay set until `note_end`, which may be a turn after the transfer is done.
    bool is_receiving_ = false;
    bool is_sending_ = false;
    bool is_held_ = false;  // Until the client has taken some output.
    bool was_filled_ = false;
    bool is_stopping_ = false;
    bool is_broken_ = false;
    bool is_closing_ = false;
    bool has_said_goodbye_ = false;
    runtime::Duration active_at_;
    /// Since when it has been closing, or has made too little progress with long input.
    runtime::Duration mark_;
    std::size_t since_mark_ = 0;
    /// Once it is hurried, the most that it will still receive.
    std::size_t most_to_come_ = SIZE_MAX;
    std::unique_ptr<Session> session_;
};

}  // namespace keyline::connector::net
