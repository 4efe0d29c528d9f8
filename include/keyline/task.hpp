#pragma once

#include <keyline/detail/buffer.hpp>
#include <keyline/detail/check.hpp>

#include <coroutine>
#include <exception>
#include <new>
#include <optional>
#include <utility>

namespace keyline {
namespace detail {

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

/// Awaits a task where it is. g++ 12 would copy one that `await_transform` gave by reference.
template <class Awaited>
struct Borrowed {
    bool await_ready() const {
        KEYLINE_CHECK(task->handle() && !task->handle().done());
        return task->await_ready();
    }
    void await_suspend(std::coroutine_handle<> caller) const { task->await_suspend(caller); }
    auto await_resume() const { return task->await_resume(); }

    Awaited* task;
};

/// Leaves the coroutine where its shard will find it.
struct Suspension : std::suspend_always {
    void await_suspend(std::coroutine_handle<> suspended) const { *place = suspended; }

    std::coroutine_handle<>* place;
};

/// Another library's awaitable could resume a user's task on any thread, or after the job has destroyed it.
struct OwnAwaitables {
    static Suspension await_transform(Suspension suspension) { return suspension; }

    template <class A, class Bare = std::remove_cvref_t<A>>
    static auto await_transform([[maybe_unused]] A&& awaited) {
        if constexpr (requires { typename Bare::IsTask; }) {
            return Borrowed<Bare>{&awaited};
        } else if constexpr (requires { typename Bare::IsCompletion; }) {
            return awaited.wait();
        } else {
            static_assert(sizeof(Bare) == 0,
                          "keyline: a kl::Task can await only a kl::Task or a kl::Completion; for anything else, give "
                          "it the callback() of a kl::Completion");
            return std::suspend_never{};
        }
    }
};

}  // namespace detail

/// A coroutine that starts when it is awaited, which it may be once, and never leaves its shard. Destroying one that is
/// waiting runs the destructors of its variables, and nothing more.
///
/// g++ 12 miscompiles a `co_await` inside a condition, or with a lambda or a struct made in its operand. So write one
/// to a statement, with named arguments.
template <class T = void, class Awaitables = detail::OwnAwaitables>
class [[nodiscard]] Task {
public:
    using IsTask = void;
    using Result = T;

    // NOLINTNEXTLINE(readability-identifier-naming): the language names it.
    struct promise_type : detail::TaskResult<T>, Awaitables {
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

}  // namespace keyline
