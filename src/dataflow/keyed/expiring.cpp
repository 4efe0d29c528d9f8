#include "dataflow/keyed/expiring.hpp"

#include "dataflow/batch.hpp"

#include <keyline/detail/graph.hpp>

#include <algorithm>

namespace keyline::dataflow {
namespace {

/// It takes all events first, which it can because it sets no timers and a key that comes again gets another state.
/// Then it makes one call for the records and one for the expiries, and merges what they give by event.
class Expiring final : public detail::Process {
public:
    Expiring(std::unique_ptr<detail::Logic> logic, bool sets_keys, detail::ReadKeys read_keys)
        : logic_(std::move(logic)), sets_keys_(sets_keys), read_keys_(std::move(read_keys)) {}

    void bind(detail::Pages& pages) override { logic_->bind(pages); }

    void run(Records& in, detail::Events& events, Produced& out) override {
        Taken records;
        Taken expiries;
        while (const detail::Event* event = events.next()) {
            Taken& taken = event->kind == detail::Event::Kind::record ? records : expiries;
            taken.numbers.push_back(event->number);
            taken.states.push_back(event->state);
        }

        std::vector<Batch> parts;
        const Array<Micros> times = in.times;
        for (std::size_t begin = 0; begin < records.numbers.size();) {
            Produced produced;
            logic_->apply(in, begin, records.states.data(), produced);
            const std::size_t end = produced.resume_at.value_or(records.numbers.size());
            collect(std::move(produced), records, std::exchange(begin, end), end, in.values.get(), events, parts,
                    out.failures);
        }
        in.times = times;
        if (!expiries.numbers.empty()) {
            Produced produced;
            logic_->expire({detail::gather(events.keys(), expiries.numbers), expiries.states.data()}, produced);
            collect(std::move(produced), expiries, 0, expiries.numbers.size(), nullptr, events, parts, out.failures);
        }

        Batch merged = merge(parts);
        out.values = std::move(merged.values);
        out.keys = std::move(merged.keys);
        out.rows.emplace(merged.size);
        for (std::size_t row = 0; row < merged.size; ++row)
            (*out.rows)[row] = static_cast<std::uint32_t>(merged.positions.head(row));
    }

private:
    struct Taken {
        Array<std::uint32_t> numbers;
        Array<void*> states;
    };

    /// Adds a part whose positions are the numbers of its events.
    void collect(Produced produced, const Taken& taken, std::size_t begin, std::size_t end, const Column* input,
                 const detail::Events& events, std::vector<Batch>& parts, Failures& failures) const {
        const Array<std::uint32_t> rows =
            produced.rows ? std::move(*produced.rows) : rows_that_did_not_fail(begin, end, produced.failures);
        for (Failure& failure : produced.failures)
            failures.push_back({taken.numbers[failure.row], std::move(failure.reason)});
        if (rows.empty() || (!produced.values && input == nullptr)) return;

        const Array<std::uint32_t> numbers = detail::gather(taken.numbers, rows);
        Batch& part = parts.emplace_back();
        part.size = rows.size();
        part.positions = Positions().gather(numbers);
        part.values = produced.values ? std::move(produced.values) : input->copy(rows);
        if (sets_keys_)
            part.keys = produced.keys ? std::move(produced.keys) : read_keys_(detail::gather(events.keys(), numbers));
    }

    std::unique_ptr<detail::Logic> logic_;
    bool sets_keys_;
    detail::ReadKeys read_keys_;
};

}  // namespace

std::unique_ptr<detail::Process> make_expiring(std::unique_ptr<detail::Logic> logic, bool sets_keys,
                                               const detail::ReadKeys& read_keys) {
    return std::make_unique<Expiring>(std::move(logic), sets_keys, read_keys);
}

}  // namespace keyline::dataflow
