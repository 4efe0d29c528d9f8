#pragma once

#include <keyline/stream.hpp>

#include <deque>

namespace keyline {
namespace detail {

/// The records that have been pushed to an input and are still needed. Its queue makes one call at a time.
class Pushed {
public:
    virtual ~Pushed() = default;

    /// Moves a `KeyValue` in.
    virtual void add(void* record) = 0;
    /// `count` records from `first`. Unless it keeps them, they are the first, and go.
    virtual Records take(std::size_t first, std::size_t count, bool keeps) = 0;
    virtual void clear() = 0;
};

template <class K, class V>
class PushedRecords final : public Pushed {
public:
    void add(void* record) override { records_.push_back(std::move(*static_cast<Record*>(record))); }

    Records take(std::size_t first, std::size_t count, bool keeps) override {
        Output<Record> output;
        output.reserve(count);
        for (std::size_t index = first; index < first + count; ++index) {
            Record record = keeps ? Record(records_[index]) : Record(std::move(records_.front()));
            if (!keeps) records_.pop_front();
            output.keys.push_back(std::move(record.key));
            output.values.push_back(std::move(record.value));
        }
        Produced made;
        output.finish(made);
        return {count, std::move(made.values), std::move(made.keys), {}};
    }

    void clear() override { records_.clear(); }

private:
    using Record = KeyValue<K, V>;

    std::deque<Record> records_;
};

/// Its queue is the last of the plan's inputs.
Link add_input(const std::shared_ptr<Plan>& plan, std::unique_ptr<Pushed> records, std::size_t record_bytes);
void push_to(InputQueue& queue, void* record);
void close_input(InputQueue& queue);

}  // namespace detail

/// A stream of the records that are pushed to it, by any thread but the job's own. They wait in memory until the job
/// reads them, so a crash of the process loses those that no checkpoint covers.
template <class K, class V, Order O = Order::total, Delivery D = Delivery::exactly_once>
class Input : public Stream<K, V, O, D> {
public:
    explicit Input(const std::shared_ptr<detail::Plan>& plan)
        : Stream<K, V, O, D>(detail::add_input(plan, std::make_unique<detail::PushedRecords<K, V>>(),
                                               sizeof(KeyValue<K, V>) + (detail::Flat<KeyValue<K, V>> ? 0 : 64))),
          queue_(plan->inputs.back()) {}

    /// Names the source in messages and checkpoints.
    Input name(std::string name) const {
        this->link().rename(std::move(name));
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
    std::shared_ptr<detail::InputQueue> queue_;
};

}  // namespace keyline
