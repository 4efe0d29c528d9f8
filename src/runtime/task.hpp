#pragma once

#include <keyline/detail/buffer.hpp>

#include <coroutine>
#include <exception>
#include <new>
#include <optional>
#include <utility>

namespace keyline::runtime {

template <class T>
struct TaskResult {
    void return_value(T result) { value.emplace(std::move(result)); }
    T take() { return std::move(*value); }
    std::optional<T> value;
};

template <>
struct TaskResult<void> {
    void return_void() {}
    void take() {}
};

/// A coroutine that starts when it is awaited, and never leaves its shard.
///
/// g++ 12 miscompiles a `co_await` inside a condition or with a lambda written in its operand. So write one to a
/// statement, with named arguments.
template <class T = void>
class [[nodiscard]] Task {
public:
    struct promise_type : TaskResult<T> {  // NOLINT(readability-identifier-naming): the language names it.
        struct ResumeCaller : std::suspend_always {
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
                return self.promise().caller;
            }
        };

        Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
        std::suspend_always initial_suspend() noexcept { return {}; }
        ResumeCaller final_suspend() noexcept { return {}; }
        void unhandled_exception() { error = std::current_exception(); }

        // Frames come and go with every batch, so they are recycled as buffers are.
        static void* operator new(std::size_t size) { return detail::Buffer::allocate(size); }
        static void operator delete(void* frame, std::size_t size) { detail::Buffer::free(frame, size); }

        std::coroutine_handle<> caller = std::noop_coroutine();
        std::exception_ptr error;
    };

    Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
    Task& operator=(Task&&) = delete;
    ~Task() {
        if (handle_) handle_.destroy();
    }

    /// Runs it as a plain call. One that ends without suspending then returns here, and so a long run of them does not
    /// deepen the stack where the compiler makes no tail calls.
    bool await_ready() {
        handle_.resume();
        return handle_.done();
    }
    void await_suspend(std::coroutine_handle<> caller) { handle_.promise().caller = caller; }
    T await_resume() {
        if (handle_.promise().error) std::rethrow_exception(handle_.promise().error);
        return handle_.promise().take();
    }

    /// For the scheduler, which starts a task that nothing awaits.
    std::coroutine_handle<> handle() const { return handle_; }

private:
    explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

    std::coroutine_handle<promise_type> handle_;
};

}  // namespace keyline::runtime
