#pragma once

#include "dataflow/operator.hpp"

#include <deque>
#include <future>
#include <mutex>

namespace keyline::dataflow {

/// Questions from other threads about the state of one shard's keys. They are answered between batches.
class Inquiries {
public:
    using Answer = std::optional<std::string>;

    /// The shard's coroutine, which never ends.
    Task<> serve(runtime::Shard& shard);
    /// Once the shard has stopped: answers what is left. Later questions are answered by the thread that asks.
    void close();

    /// The encoded entry of a key. Any thread may ask, and then has to notify the shard.
    std::future<Answer> ask(const state::HotTable& table, Keys key);
    /// The same for any work. What that throws is the answer, as is an `Error` once the shard has stopped, unless
    /// something is then to be done `instead`.
    std::future<Answer> ask(std::function<Task<>()> errand, std::function<void()> instead = {});

private:
    struct Question {
        const state::HotTable* table;
        Keys key;
        std::promise<Answer> answer;
        std::function<Task<>()> errand;  // In place of the table and the key.
        std::function<void()> instead;
    };

    std::future<Answer> add(Question question);
    static Task<> answer(Question& question);
    void answer_all();

    std::mutex mutex_;
    std::deque<Question> questions_;
    std::atomic<bool> has_questions_ = false;
    bool is_closed_ = false;
};

}  // namespace keyline::dataflow
