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
        Answer answer = co_await question.table->peek(question.key);

        lock.lock();
        question.answer.set_value(std::move(answer));
        questions_.pop_front();
        has_questions_ = !questions_.empty();
        lock.unlock();
        co_await shard.take_turns();
    }
}

void Inquiries::close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    answer_all();
}

std::future<Inquiries::Answer> Inquiries::ask(const state::HotTable& table, Keys key) {
    const std::lock_guard lock(mutex_);
    questions_.push_back({&table, std::move(key)});
    std::future<Answer> answer = questions_.back().answer.get_future();
    has_questions_ = true;
    if (is_closed_) answer_all();
    return answer;
}

void Inquiries::answer_all() {
    for (; !questions_.empty(); questions_.pop_front()) {
        Question& question = questions_.front();
        try {
            question.answer.set_value(question.table->peek_now(question.key));
        } catch (...) {
            question.answer.set_exception(std::current_exception());
        }
    }
}

}  // namespace keyline::dataflow
