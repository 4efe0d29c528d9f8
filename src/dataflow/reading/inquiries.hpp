#pragma once

#include "runtime/shard.hpp"

#include <deque>
#include <future>
#include <mutex>

namespace keyline::dataflow {

/// Errands that other threads give one shard. It runs them between batches.
class Inquiries {
public:
    using Errand = std::function<runtime::Task<>()>;

    /// The shard's coroutine, which never ends.
    runtime::Task<> serve(runtime::Shard& shard);
    /// Once the shard has stopped: answers what is left. Later questions are answered by the thread that asks.
    void close();

    /// Any thread may ask, and then has to notify the shard. What the errand throws becomes an `Error` in the future.
    /// Once the shard has stopped, `instead` is called in its place.
    std::future<void> ask(Errand errand, std::function<void()> instead);

private:
    struct Question {
        Errand errand;
        std::function<void()> instead;
        std::promise<void> answer;
    };

    static runtime::Task<> answer(Question& question);
    void answer_all();

    std::mutex mutex_;
    std::deque<Question> questions_;
    std::atomic<bool> has_questions_ = false;
    bool is_closed_ = false;
};

}  // namespace keyline::dataflow
