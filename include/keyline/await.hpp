#pragma once

#include <keyline/error.hpp>
#include <keyline/task.hpp>
#include <keyline/time.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

// What the tasks of `map_async` and of a coroutine source may await, besides sockets and each other. Awaiting any of it
// elsewhere throws `Error`.
namespace keyline {

/// The shard goes on with other work meanwhile. With a duration of 0, it only lets that work have a turn.
Task<> sleep_for(Duration duration);

namespace detail {

class Waiter;

/// Says whether `work` ended in time, and throws what it throws.
Task<bool> run_within(Task<> work, Duration limit);

template <class T>
Task<> keep_result(Task<T> task, std::optional<T>& result) {
    T value = co_await task;
    result.emplace(std::move(value));
}

/// Something that happens once, on any thread.
class Signal {
public:
    /// True for the first caller, who then has to `raise` it.
    bool claim() noexcept { return !is_claimed_.exchange(true); }
    void raise(std::exception_ptr error) noexcept;
    /// Nobody is left who could raise it.
    void abandon() noexcept;

    /// Throws the error that it was raised with.
    Task<> wait();

private:
    std::atomic<bool> is_claimed_ = false;
    std::mutex mutex_;
    bool is_raised_ = false;
    bool is_abandoned_ = false;
    std::exception_ptr error_;
    Waiter* waiter_ = nullptr;
};

template <class T>
struct Outcome : Signal, TaskResult<T> {};

}  // namespace detail

/// The task's result, or nothing if it has not ended within `limit`. It is then destroyed.
template <class T>
Task<std::optional<T>> with_timeout(Task<T> task, Duration limit) {
    std::optional<T> result;
    Task<bool> run = detail::run_within(detail::keep_result(std::move(task), result), limit);
    co_await run;
    co_return result;
}
/// Whether the task ended within `limit`.
inline Task<bool> with_timeout(Task<> task, Duration limit) { return detail::run_within(std::move(task), limit); }

/// Ends a `Completion`. Any thread may copy it and call it, at any time: the first call counts, and one that comes
/// after the job has stopped does nothing. If the last copy goes without a call, the `Completion` throws `Error`.
template <class T = void>
class Callback {
public:
    void operator()() const
        requires std::is_void_v<T>
    {
        if (outcome_->claim()) outcome_->raise(nullptr);
    }
    template <class Value = T>
        requires std::is_convertible_v<Value, T>
    void operator()(Value&& value) const {
        T converted = std::forward<Value>(value);
        if (!outcome_->claim()) return;
        outcome_->return_value(std::move(converted));
        outcome_->raise(nullptr);
    }

    /// Makes the `Completion` throw.
    void fail(std::exception_ptr error) const {
        if (outcome_->claim()) outcome_->raise(std::move(error));
    }
    void fail(const std::string& message) const { fail(std::make_exception_ptr(Error(message))); }

private:
    template <class>
    friend class Completion;

    explicit Callback(std::shared_ptr<detail::Outcome<T>> outcome) : outcome_(std::move(outcome)) {}

    std::shared_ptr<detail::Outcome<T>> outcome_;
};

/// A result that comes by a callback. Hand `callback()` to whoever will have it, and `co_await` this, once.
template <class T = void>
class Completion {
public:
    using IsCompletion = void;

    Completion() = default;
    Completion(const Completion&) = delete;
    Completion& operator=(const Completion&) = delete;
    ~Completion() = default;

    Callback<T> callback() {
        std::shared_ptr<detail::Outcome<T>> shared = callbacks_.lock();
        if (!shared) shared.reset(outcome_.get(), [kept = outcome_](detail::Signal* last) { last->abandon(); });
        callbacks_ = shared;
        has_callback_ = true;
        return Callback<T>(std::move(shared));
    }

    /// The same as awaiting this, as a task for `with_timeout`.
    Task<T> wait() {
        if (!has_callback_) throw Error("nothing can end the kl::Completion; hand out its callback() first");
        co_await outcome_->wait();
        co_return outcome_->take();
    }

private:
    std::shared_ptr<detail::Outcome<T>> outcome_ = std::make_shared<detail::Outcome<T>>();
    std::weak_ptr<detail::Outcome<T>> callbacks_;
    bool has_callback_ = false;
};

}  // namespace keyline
