#pragma once

#include "library/waiting.hpp"

namespace keyline::testing {

/// Counts the coroutines that are between their start and their destruction.
struct Census {
    struct Member {
        explicit Member(Census& whole) : census(whole) {
            const int now = ++census.alive;
            for (int most = census.peak; most < now && !census.peak.compare_exchange_weak(most, now);) {
            }
        }
        Member(const Member&) = delete;
        Member& operator=(const Member&) = delete;
        ~Member() { --census.alive; }

        Census& census;
    };

    std::atomic<int> alive = 0;
    std::atomic<int> peak = 0;
};

/// Keeps callbacks until a test calls them.
class Switchboard {
public:
    Task<Number> ask(Number number) {
        const Census::Member member(census);
        Completion<Number> answer;
        add(number, answer.callback());
        const Number result = co_await answer;
        co_return result;
    }
    auto asking() {
        return [this](Number number) { return ask(number); };
    }

    std::optional<Callback<Number>> take(Number number) {
        const std::lock_guard lock(mutex_);
        auto found = asked_.extract(number);
        return found ? std::optional(found.mapped()) : std::nullopt;
    }
    Callback<Number> wait_for(Number number) {
        std::optional<Callback<Number>> found;
        comes_true([&] { return found || (found = take(number)); });
        return found.value();
    }

    Census census;

private:
    void add(Number number, Callback<Number> callback) {
        const std::lock_guard lock(mutex_);
        asked_.insert_or_assign(number, std::move(callback));
    }

    std::mutex mutex_;
    std::map<Number, Callback<Number>> asked_;
};

}  // namespace keyline::testing
