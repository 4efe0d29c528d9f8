#include "dataflow/windows/combiner.hpp"

#include "dataflow/keyed/step_state.hpp"
#include "dataflow/windows/panes.hpp"
#include "dataflow/windows/partials.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

/// How many records it judges the reduction by, and how many it then lets through if that is poor.
constexpr std::size_t trial_rows = 64 << 10;
constexpr std::size_t bypass_rows = 4 << 20;

/// States that are being gathered into a batch.
struct Partials {
    Partials(const detail::StateSpec& spec, std::size_t capacity)
        : states(std::make_shared<state::States>(*spec.type, capacity)), keys(spec.word_keys) {}

    Batch finish() && {
        Batch batch;
        batch.size = states->size();
        if (batch.size == 0) return batch;
        auto column = std::make_unique<StateColumn>(states);
        for (std::size_t row = 0; row < batch.size; ++row) column->states.push_back((*states)[row]);
        batch.values = std::move(column);
        batch.keys = std::make_unique<KeyColumn>(std::move(keys));
        batch.times = std::move(times);
        return batch;
    }

    std::shared_ptr<state::States> states;
    Keys keys;
    Array<Micros> times;
};

class Combiner final : public Operator {
public:
    Combiner(const detail::WindowSpec& spec, const Setup& setup)
        : setup_(setup),
          state_(spec.state),
          slicing_(spec.windows),
          aggregator_(spec.make()),
          space_(setup.keeper, false),
          panes_(space_, spec.state, 1, 0) {
        if (setup.part->saved) watermark_ = SavedStep::decode(*setup.part->saved).watermark;
        if (!setup.shared) setup.shared = std::make_shared<FlushOrders>(setup.shards.size());
    }

    Task<> process(Batch& batch, Next next) override {
        Batch out;
        if (batch.size != 0) {
            Keys keys = batch.keys->canonical();
            targets_.clear();
            singles_.clear();
            for (const Run& run : assigner_.assign(batch, watermark_, &setup_)) {
                // A late record counts in only some of its slice's windows, so it has to keep its own watermark.
                if (run.is_late || rows_to_bypass_ != 0) {
                    singles_.append(row_range(run.begin, run.end));
                } else {
                    targets_.push_back({run.begin, run.end, run.slice, run.slice});
                    rows_tried_ += run.end - run.begin;
                }
            }
            rows_to_bypass_ -= std::min(rows_to_bypass_, batch.size);

            Failures failures;
            const Panes::Add add = [&](Rows rows, void* const* states, Failures& failed) {
                aggregator_->add(batch, rows, states, failed);
            };
            co_await panes_.add(keys, targets_, add, failures);
            if (!singles_.empty()) out = one_each(batch, std::move(keys), failures);
            setup_.ledger.add(Reject::Kind::bad, batch, std::move(failures), setup_.name);
        }
        if (takes_order(batch.frontier.chunk()) || batch.marker || space_.account().bytes() > setup_.budget.combiners)
            co_await flush(next);
        if (batch.marker) watermark_ = std::max(watermark_, batch.marker->watermark);
        out.frontier = frontier_ = batch.frontier;
        out.marker = batch.marker;
        co_await next.push(out);
    }

private:
    bool takes_order(ChunkNumber chunk) {
        auto& orders = *static_cast<FlushOrders*>(setup_.shared.get());
        FlushOrders::Served& served = orders.served[setup_.shard.index()];
        const std::uint64_t order = orders.given;
        if (order == served.order) return false;
        served.chunk = chunk;
        served.order = order;
        return true;
    }

    Batch one_each(const Batch& batch, Keys keys, Failures& failures) {
        Partials partials(state_, singles_.size());
        Array<void*> states(singles_.size());
        for (void*& state : states) state = partials.states->add_initial();
        Failures failed;
        aggregator_->add(batch, singles_, states.data(), failed);

        partials.keys =
            singles_.size() == batch.size && !keys.are_words() ? std::move(keys) : detail::gather(keys, singles_);
        if (!slicing_.is_global()) partials.times = detail::gather(batch.times, singles_);
        Batch out = std::move(partials).finish();
        if (slicing_.overlaps() && !batch.watermarks.empty())
            out.watermarks = detail::gather(batch.watermarks, singles_);
        if (failed.empty()) return out;
        for (const Failure& failure : failed) failures.push_back({singles_[failure.row], failure.reason});
        return derive(out, 0, {.failures = std::move(failed)}, {});
    }

    Task<> flush(Next next) {
        constexpr std::size_t capacity = 2 * batch_rows;
        std::vector<Batch> batches;
        std::optional<Partials> partials;
        for (const auto& [slice, table] : panes_.blocks().take_all()) {
            const Micros time = slicing_.start_of_slice(slice);
            table->for_each([&](std::string_view key, void* cell) {
                if (CellType::mask(cell) == 0) return;
                if (!partials) partials.emplace(state_, capacity);
                partials->states->add_moved(panes_.cell().state(cell, 0));
                partials->keys.add(key);
                if (!slicing_.is_global()) partials->times.push_back(time);
                if (partials->states->size() == capacity)
                    batches.push_back(std::move(*std::exchange(partials, {})).finish());
            });
            states_sent_ += table->size();
        }
        if (partials) batches.push_back(std::move(*partials).finish());

        if (!batches.empty() && (rows_tried_ >= trial_rows || states_sent_ >= trial_rows / 8)) {
            if (3 * states_sent_ > 2 * rows_tried_) rows_to_bypass_ = bypass_rows;
            rows_tried_ = states_sent_ = 0;
        }
        for (Batch& batch : batches) {
            batch.frontier = frontier_;
            co_await next.push(batch);
        }
    }

    Setup setup_;
    detail::StateSpec state_;
    Slicing slicing_;
    Assigner assigner_{slicing_};
    std::unique_ptr<detail::Aggregator> aggregator_;
    state::Space space_;
    Panes panes_;
    std::vector<Target> targets_;
    Array<std::uint32_t> singles_;

    Micros watermark_ = start_of_time;
    Position frontier_;
    std::size_t rows_tried_ = 0;
    std::size_t states_sent_ = 0;
    std::size_t rows_to_bypass_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_combiner(const detail::WindowSpec& spec, const Setup& setup) {
    return std::make_unique<Combiner>(spec, setup);
}

}  // namespace keyline::dataflow
