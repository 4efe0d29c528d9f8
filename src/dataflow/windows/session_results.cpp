#include "dataflow/windows/session_results.hpp"

namespace keyline::dataflow {

void SessionResults::add_closed(const Group& group, void* state, const detail::Events& events) {
    add(group, kept_.add_moved(state), events);
}

void SessionResults::add_open(const Group& group, void* state, const detail::Events& events) {
    if (kept_.type().plain) return add(group, std::memcpy(kept_.add_initial(), state, kept_.type().size), events);
    add(group, state, events);
    compute(events);
}

void SessionResults::add(const Group& group, void* state, const detail::Events& events) {
    groups_.push_back(group);
    states_.push_back(state);
    ++size_;
    if (groups_.size() == batch_rows) compute(events);
}

void SessionResults::compute(const detail::Events& events) {
    if (groups_.empty()) return;
    Batch batch;
    batch.size = groups_.size();
    Array<std::uint32_t> numbers;
    Array<Micros> starts;
    Array<Micros> ends;
    Array<std::uint8_t> gone;
    for (const Group& group : groups_) {
        numbers.push_back(group.event);
        starts.push_back(group.start);
        ends.push_back(group.end);
        gone.push_back(group.is_gone ? 1 : 0);
        batch.times.push_back(group.time);
    }
    batch.positions = Positions().gather(numbers);

    Produced produced;
    aggregator_.results({detail::gather(events.keys(), numbers), states_.data(), starts, ends, gone}, produced);
    for (const Failure& failure : produced.failures) failures_.push_back({numbers[failure.row], failure.reason});
    if (Batch results = derive(batch, 0, std::move(produced), {}); results.size != 0)
        computed_.push_back(std::move(results));

    for (std::size_t i = 0; !kept_.type().plain && i < kept_.size(); ++i) kept_.type().discard(kept_[i], *pages_);
    kept_.clear();
    groups_.clear();
    states_.clear();
}

void SessionResults::finish(const detail::Events& events, Produced& out) {
    compute(events);
    Batch all = concatenate(computed_);
    out.values = std::move(all.values);
    out.keys = std::move(all.keys);
    out.times = std::move(all.times);
    Array<std::uint32_t>& rows = out.rows.emplace(all.size);
    for (std::size_t row = 0; row < all.size; ++row) rows[row] = static_cast<std::uint32_t>(all.positions.head(row));
    out.failures.insert(out.failures.end(), failures_.begin(), failures_.end());
    computed_.clear();
    failures_.clear();
    size_ = 0;
}

}  // namespace keyline::dataflow
