#pragma once

#include <keyline/detail/typed/loops.hpp>
#include <keyline/error.hpp>

// The option and the error of `map_async`.
namespace keyline {

struct Concurrency {
    std::size_t calls;
};

/// An option of `map_async`: the most calls that are under way at once, on all shards together.
constexpr Concurrency concurrency(std::size_t calls) { return {calls}; }

/// What `RunningJob::wait` throws if a stop gave up on calls of `map_async`, and their records cannot be read again.
/// All other records have been through the job, and are in its last checkpoint.
class Unanswered : public Error {
public:
    /// How many records got no result.
    std::size_t size() const {
        std::size_t sum = 0;
        for (const detail::Records& of_step : *steps_) sum += of_step.size;
        return sum;
    }

    /// Those that had come to a `map_async` of a stream with these keys and values, in source order for each.
    template <class K, class V>
    std::vector<KeyValue<K, V>> records() const {
        std::vector<KeyValue<K, V>> found;
        for (const detail::Records& of_step : *steps_) {
            const bool has_such_keys = of_step.keys ? dynamic_cast<detail::KeysOf<K>*>(of_step.keys.get()) != nullptr
                                                    : std::is_same_v<K, NoKey>;
            if (!has_such_keys || dynamic_cast<detail::ValuesOf<V>*>(of_step.values.get()) == nullptr) continue;
            const auto input = detail::Input<K, V>::of(of_step);
            for (std::size_t row = 0; row < of_step.size; ++row) found.push_back({input.key(row), input.values[row]});
        }
        return found;
    }

private:
    friend struct detail::Internals;

    Unanswered(const std::string& message, std::vector<detail::Records> steps)
        : Error(message), steps_(std::make_shared<std::vector<detail::Records>>(std::move(steps))) {}

    std::shared_ptr<const std::vector<detail::Records>> steps_;
};

}  // namespace keyline
