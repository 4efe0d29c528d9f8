#pragma once

#include "io/requests/desk.hpp"

#include <keyline/detail/calls.hpp>

#include <condition_variable>
#include <deque>

namespace keyline::io::requests {

struct TakenCalls {
    Records records;
    /// Destroying it fails the calls that have had no response.
    std::unique_ptr<Callers> callers;
};

}  // namespace keyline::io::requests

namespace keyline::detail {

/// Lies between those who call a service and the run that serves it, of which there is one at a time. Any thread may
/// call it.
class CallQueue {
public:
    explicit CallQueue(MakeCalls make) : make_(make) {}
    CallQueue(const CallQueue&) = delete;
    CallQueue& operator=(const CallQueue&) = delete;
    ~CallQueue() { fail_waiting(); }

    /// As `Calls::add`.
    void push(void* request, void* promise);

    /// `shard` is notified of calls. Throws `Error` if another run has the queue.
    void attach(runtime::Shard& shard, const std::string& name);
    /// Later calls fail.
    void close();
    /// So do those that wait.
    void detach();

    bool is_empty() const { return is_empty_; }
    std::optional<io::requests::TakenCalls> take();

private:
    void fail_waiting();

    const MakeCalls make_;
    std::mutex mutex_;
    std::condition_variable has_room_;
    std::deque<std::unique_ptr<Calls>> waiting_;
    std::atomic<bool> is_empty_ = true;
    runtime::Shard* shard_ = nullptr;
    bool is_closed_ = false;
};

}  // namespace keyline::detail
