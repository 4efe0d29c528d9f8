#include "io/requests/call_queue.hpp"

namespace keyline::detail {
namespace {

using io::requests::Verdict;

constexpr std::size_t most_waiting_call_batches = 8;

class Promises final : public io::requests::Callers {
public:
    explicit Promises(std::unique_ptr<Calls> calls) : calls_(std::move(calls)), is_kept_(calls_->size()) {}
    Promises(const Promises&) = delete;
    Promises& operator=(const Promises&) = delete;
    ~Promises() override {
        for (std::size_t call = 0; call < is_kept_.size(); ++call) {
            if (!is_kept_[call]) tell(call, {Verdict::Kind::stopped});
        }
    }

    void reply(std::size_t call, const io::requests::Replies& replies, std::uint32_t row) override {
        calls_->fulfil(call, *replies.values, row);
        is_kept_[call] = true;
    }

    void tell(std::size_t call, const Verdict& verdict) override {
        using enum CallError::Cause;
        const CallError::Cause cause = verdict.kind == Verdict::Kind::dropped     ? dropped
                                       : verdict.kind == Verdict::Kind::failed    ? failed
                                       : verdict.kind == Verdict::Kind::timed_out ? timed_out
                                                                                  : stopped;
        calls_->fail(call, std::make_exception_ptr(CallError(cause, std::string(verdict.text()))));
        is_kept_[call] = true;
    }

private:
    std::unique_ptr<Calls> calls_;
    std::vector<bool> is_kept_;
};

}  // namespace

void CallQueue::push(void* request, void* promise) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [this] {
        return shard_ == nullptr || is_closed_ || waiting_.size() < most_waiting_call_batches ||
               shard_->platform().is_simulated();
    });
    if (is_closed_) {
        std::unique_ptr<Calls> alone = make_();
        alone->add(request, promise);
        const Promises failing(std::move(alone));
        return;
    }
    if (waiting_.empty() || waiting_.back()->size() == batch_rows) waiting_.push_back(make_());
    waiting_.back()->add(request, promise);
    if (is_empty_.exchange(false) && shard_ != nullptr) shard_->notify();
}

void CallQueue::attach(runtime::Shard& shard, const std::string& name) {
    const std::lock_guard lock(mutex_);
    if (shard_ != nullptr) throw Error("the service \"" + name + "\" is being served by another run of the job");
    shard_ = &shard;
    is_closed_ = false;
}

void CallQueue::close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    has_room_.notify_all();
}

void CallQueue::detach() {
    const std::lock_guard lock(mutex_);
    // The next simulator starts its run only after it has been given calls.
    is_closed_ = !std::exchange(shard_, nullptr)->platform().is_simulated();
    fail_waiting();
    has_room_.notify_all();
}

void CallQueue::fail_waiting() {
    for (; !waiting_.empty(); waiting_.pop_front()) const Promises failing(std::move(waiting_.front()));
    is_empty_ = true;
}

std::optional<io::requests::TakenCalls> CallQueue::take() {
    const std::lock_guard lock(mutex_);
    if (waiting_.empty()) return std::nullopt;
    std::unique_ptr<Calls> calls = std::move(waiting_.front());
    waiting_.pop_front();
    is_empty_ = waiting_.empty();
    has_room_.notify_all();
    Records records{calls->size(), calls->take_requests()};
    return io::requests::TakenCalls{std::move(records), std::make_unique<Promises>(std::move(calls))};
}

void push_call(CallQueue& queue, void* request, void* promise) { queue.push(request, promise); }

}  // namespace keyline::detail
