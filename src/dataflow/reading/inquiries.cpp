#include "dataflow/reading/inquiries.hpp"

#include "base/thrown.hpp"

namespace keyline::dataflow {

runtime::Task<> Inquiries::serve(runtime::Shard& shard) {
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

runtime::Task<> Inquiries::answer(Question& question) {
    try {
        co_await question.errand();
        question.answer.set_value();
    } catch (...) {
        question.answer.set_exception(std::make_exception_ptr(thrown_error()));
    }
}

void Inquiries::close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    answer_all();
}

std::future<void> Inquiries::ask(Errand errand, std::function<void()> instead) {
    const std::lock_guard lock(mutex_);
    questions_.push_back({std::move(errand), std::move(instead)});
    std::future<void> answer = questions_.back().answer.get_future();
    has_questions_ = true;
    if (is_closed_) answer_all();
    return answer;
}

void Inquiries::answer_all() {
    for (; !questions_.empty(); questions_.pop_front()) {
        Question& question = questions_.front();
        try {
            question.instead();
            question.answer.set_value();
        } catch (...) {
            question.answer.set_exception(std::make_exception_ptr(thrown_error()));
        }
    }
}

}  // namespace keyline::dataflow
