#pragma once

#include <keyline/detail/typed/pushed.hpp>
#include <keyline/stream.hpp>

namespace keyline {

/// A stream of the records that are pushed to it, by any thread but the job's own. They wait in memory until the job
/// reads them, so a crash of the process loses those that no checkpoint covers.
template <class K, class V, Order O = Order::total, Delivery D = Delivery::exactly_once>
class Input : public Stream<K, V, O, D> {
public:
    /// Names the source in messages and checkpoints.
    Input name(std::string name) const {
        Stream<K, V, O, D>::name(std::move(name));
        return *this;
    }

    /// Blocks while a running job is far behind. Throws `Error` if the input is closed, or its job has stopped.
    void push(K key, V value) const {
        KeyValue<K, V> record{std::move(key), std::move(value)};
        detail::push_to(*queue_, &record);
    }
    void push(V value) const
        requires std::is_same_v<K, NoKey>
    {
        push({}, std::move(value));
    }

    /// Ends the input, after all that has been pushed.
    void close() const { detail::close_input(*queue_); }

private:
    friend struct detail::Internals;

    explicit Input(const std::shared_ptr<detail::Plan>& plan)
        : Stream<K, V, O, D>(detail::add_input(plan, std::make_unique<detail::PushedRecords<K, V>>(),
                                               detail::bytes_of_record<KeyValue<K, V>>)),
          queue_(plan->inputs.back()) {}

    std::shared_ptr<detail::InputQueue> queue_;
};

}  // namespace keyline
