#include "dataflow/inquiries.hpp"

#include "state/hot_table.hpp"

namespace keyline::dataflow {

Task<> Inquiries::serve(runtime::Shard& shard) {
    const auto is_asked = [this] { return has_questions_.load(std::memory_order_relaxed); };
    while (true) {
        co_await shard.until(is_asked);
        std::unique_lock lock(mutex_);
        Question& question = questions_.front();
        lock.unlock();
        co_await answer(question);

        lock.lock();
        questions_.pop_front();
        has_questions_ = !questions_.empty();
        lock.unlock();
        co_await shard.take_turns();
    }
}

Task<> Inquiries::answer(Question& question) {
    if (!question.errand) {
        Answer answer = co_await question.table->peek(question.key);
        question.answer.set_value(std::move(answer));
        co_return;
    }
    try {
        co_await question.errand();
        question.answer.set_value({});
    } catch (...) {
        question.answer.set_exception(std::current_exception());
    }
}

void Inquiries::close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    answer_all();
}

std::future<Inquiries::Answer> Inquiries::ask(const state::HotTable& table, Keys key) {
    return add({&table, std::move(key)});
}

std::future<Inquiries::Answer> Inquiries::ask(std::function<Task<>()> errand, std::function<void()> instead) {
    return add({.key = Keys(), .errand = std::move(errand), .instead = std::move(instead)});
}

std::future<Inquiries::Answer> Inquiries::add(Question question) {
    const std::lock_guard lock(mutex_);
    questions_.push_back(std::move(question));
    std::future<Answer> answer = questions_.back().answer.get_future();
    has_questions_ = true;
    if (is_closed_) answer_all();
    return answer;
}

void Inquiries::answer_all() {
    for (; !questions_.empty(); questions_.pop_front()) {
        Question& question = questions_.front();
        try {
            if (question.errand && !question.instead) throw Error("the job has stopped");
            if (question.errand) question.instead();
            question.answer.set_value(question.errand ? Answer() : question.table->peek_now(question.key));
        } catch (...) {
            question.answer.set_exception(std::current_exception());
        }
    }
}

}  // namespace keyline::dataflow
