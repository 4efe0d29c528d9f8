#pragma once

#include <keyline/detail/typed/link.hpp>
#include <keyline/detail/typed/output.hpp>

#include <deque>

namespace keyline::detail {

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

}  // namespace keyline::detail
