#include "dataflow/graph.hpp"
#include "dataflow/keyed/step_state.hpp"
#include "dataflow/reading/inspection.hpp"
#include "dataflow/windows/combiner.hpp"
#include "dataflow/windows/partials.hpp"
#include "dataflow/windows/window_results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace keyline::dataflow {
namespace {

/// A key with a single record still has a whole cell, which should not be much larger than this.
constexpr std::size_t cell_bytes = 1024;

/// How many panes share a block. It shapes what is stored, so a step keeps the one that it started with.
std::int64_t panes_per_block(const Slicing& slicing, const StateType& type) {
    const auto fitting = static_cast<std::int64_t>(cell_bytes / std::max<std::size_t>(type.size, 1));
    return std::clamp<std::int64_t>(std::min(slicing.slices_per_window(), fitting), 1, CellType::most_states);
}

/// Tumbling and hopping windows. If they overlap and states merge, a record is added once, to its slice. Otherwise it
/// is added to each of its windows, as it also is when it has missed some of them. A result merges the two.
class Window final : public Operator, public Inspectable {
public:
    Window(const detail::WindowSpec& spec, const Setup& setup)
        : setup_(setup),
          slicing_(spec.windows),
          is_sliced_(spec.merges && slicing_.overlaps()),
          aggregator_(spec.make()),
          step_(setup, {SavedStep::Kind::window, spec.state.word_keys, start_of_time, spec.windows,
                        panes_per_block(slicing_, *spec.state.type)}),
          windows_(step_.space, spec.state, step_.saved.panes_per_block, step_.table_id(main_table)),
          slices_(step_.space, spec.state, step_.saved.panes_per_block, step_.table_id(slice_table)),
          results_(spec.state, *aggregator_, setup_, spec.merges ? nullptr : &step_.pages),
          watermark_(step_.saved.watermark),
          next_window_(slicing_.first_open(watermark_)) {
        if (!spec.merges) aggregator_->bind(step_.pages);
    }

    Task<> process(Batch& batch, Next next) override {
        if (step_.is_restored() && !std::exchange(has_started_, true)) {
            co_await windows_.blocks().restore();
            co_await slices_.blocks().restore();
        }
        if (batch.size != 0) co_await add(batch);
        batch.set_records({});
        if (batch.marker && batch.marker->watermark > watermark_) {
            watermark_ = batch.marker->watermark;
            co_await close(batch.frontier.chunk(), next);
        }
        if (batch.marker) pass_marker(*batch.marker);
        // What this emits in the chunk may be due before the results that it has been given.
        if (!batch.frontier.ends_chunk()) batch.frontier.tail.clear();
        co_await next.push(batch);
    }

    bool has_word_keys() const override { return step_.saved.word_keys; }

    Task<> inspect(const Keys& key, const VisitState& visit) override {
        for (Panes* const panes : {&windows_, &slices_}) {
            const std::function<void(state::Block, std::string_view)> visit_cell = [&](auto block, auto cell) {
                const OpenPanes open{slicing_, step_.saved.panes_per_block, watermark_, panes == &slices_};
                open.for_each(block, bytes_of_key(key), cell, [&](const auto& entry) { visit(entry, step_.pages); });
            };
            co_await panes->blocks().peek(key, visit_cell);
        }
    }

private:
    /// A block that has some of a window's panes.
    struct Cursor {
        state::Scan scan;
        const CellType* cell;
        std::uint64_t panes;
    };

    Task<> add(const Batch& batch) {
        co_await step_.room();
        to_slices_.clear();
        to_windows_.clear();
        for (const Run& run : assigner_.assign(batch, watermark_, setup_.is_combined ? nullptr : &setup_)) {
            if (is_sliced_ && !run.is_late) {
                to_slices_.push_back({run.begin, run.end, run.slice, run.slice});
            } else {
                to_windows_.push_back({run.begin, run.end, run.first_window, run.last_window});
            }
        }

        const Panes::Add add_rows = [&](Rows rows, void* const* states, Failures& failed) {
            if (!setup_.is_combined) return aggregator_->add(batch, rows, states, failed);
            aggregator_->merge({states, rows.size()},
                               detail::gather(static_cast<const StateColumn&>(*batch.values).states, rows).data());
        };
        const Keys keys = batch.keys->canonical();
        Failures failures;
        if (!to_slices_.empty()) co_await slices_.add(keys, to_slices_, add_rows, failures);
        if (!to_windows_.empty()) co_await windows_.add(keys, to_windows_, add_rows, failures);
        std::ranges::sort(failures, {}, [](const Failure& failure) { return std::tie(failure.row, failure.reason); });
        failures.erase(std::ranges::unique(failures, {}, &Failure::row).begin(), failures.end());
        setup_.ledger.add(Reject::Kind::bad, batch, std::move(failures), setup_.name);
    }

    Task<> close(ChunkNumber chunk, Next next) {
        for (const std::int64_t first_open = slicing_.first_open(watermark_); next_window_ < first_open;) {
            std::vector<Cursor> cursors;
            const std::int64_t window = next_window_;
            const std::int64_t first_slice = slicing_.first_slice_of(window);
            const std::optional<std::int64_t> later_window = co_await find(windows_, window, window, cursors);
            const std::optional<std::int64_t> later_slice =
                co_await find(slices_, first_slice, first_slice + slicing_.slices_per_window() - 1, cursors);
            if (cursors.empty()) {
                next_window_ = std::min({first_open, later_window.value_or(first_open),
                                         later_slice ? slicing_.first_window_with(*later_slice) : first_open});
            } else {
                co_await emit(window, cursors, chunk, next);
                ++next_window_;
            }
            windows_.blocks().drop_before(windows_.block_of(next_window_));
            slices_.blocks().drop_before(slices_.block_of(slicing_.first_slice_of(next_window_)));
        }
        if (results_.empty()) co_return;
        Batch rest = results_.take(chunk);
        co_await next.push(rest);
    }

    /// Adds a cursor for each block with any of these panes. If there is none, it gives the next pane that may have
    /// entries.
    static Task<std::optional<std::int64_t>> find(Panes& panes, std::int64_t first, std::int64_t last,
                                                  std::vector<Cursor>& cursors) {
        const std::int64_t count = panes.cell().count();
        for (state::Block from = panes.block_of(first); from * count <= last;) {
            const std::optional<state::Block> block = co_await panes.blocks().first_from(from);
            if (!block) break;
            const std::int64_t start = *block * count;
            if (start > last) co_return start;
            cursors.push_back({panes.blocks().scan(*block), &panes.cell(),
                               bit_range(std::max<std::int64_t>(first - start, 0), std::min(last - start, count - 1))});
            from = *block + 1;
        }
        co_return std::nullopt;
    }

    Task<> emit(std::int64_t window, std::vector<Cursor>& cursors, ChunkNumber chunk, Next next) {
        const Micros start = slicing_.start_of(window);
        const Micros end = slicing_.end_of(window);
        Array<detail::StateRun> parts;
        while (true) {
            std::optional<std::string_view> least;
            for (Cursor& cursor : cursors) {
                if (cursor.scan.needs_page()) co_await cursor.scan.next_page();
                if (!cursor.scan.is_done() && (!least || cursor.scan.key() < *least)) least = cursor.scan.key();
            }
            if (!least) co_return;

            parts.clear();
            for (auto& [scan, cell, panes] : cursors) {
                if (scan.is_done() || (scan.key().data() != least->data() && scan.key() != *least)) continue;
                const std::uint64_t present = CellType::mask(scan.state()) & panes;
                cell->add_runs(scan.state(), present, parts);
                if (present != 0) results_.keep(scan.page());
                scan.advance();
            }
            if (!parts.empty()) results_.add(*least, parts, start, end);
            if (!results_.is_full()) continue;
            Batch full = results_.take(chunk);
            co_await next.push(full);
            co_await step_.room();
        }
    }

    void pass_marker(const Marker& marker) {
        if (!step_.space.is_frozen()) {
            windows_.blocks().release_dropped();
            slices_.blocks().release_dropped();
        }
        step_.pass(marker);
    }

    Setup setup_;
    Slicing slicing_;
    bool is_sliced_;
    Assigner assigner_{slicing_};
    std::unique_ptr<detail::Aggregator> aggregator_;
    StepState step_;
    Panes windows_;
    Panes slices_;
    WindowResults results_;
    std::vector<Target> to_slices_;
    std::vector<Target> to_windows_;

    Micros& watermark_;
    std::int64_t next_window_;
    bool has_started_ = false;
};

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_window(Graph& graph, NodeId input, WindowSpec spec) {
    using namespace dataflow;
    const Windows& windows = spec.windows;
    const Slicing slicing(windows);
    Node node{.name = spec.name,
              .inputs = {input},
              .placement = Placement::by_key,
              .make = [spec](const Setup& setup) { return std::make_unique<Window>(spec, setup); },
              .role = Role::step,
              .definition = spec.state.definition + " until the end",
              .description = spec.state.description,
              .emits_by_time = true,
              .delays = true};
    if (spec.merges) node.make_combiner = [spec](const Setup& setup) { return make_combiner(spec, setup); };
    if (!slicing.is_global()) {
        node.definition = fmt::format("{} over {}us every {}us{}{}", spec.state.definition, windows.size, windows.step,
                                      windows.zone.empty() ? "" : " in " + windows.zone,
                                      spec.merges && slicing.overlaps() ? ", sliced" : "");
        node.wakes = [slicing](Micros from, Micros to) { return slicing.first_open(from) != slicing.first_open(to); };
    }
    return add_node(graph, std::move(node));
}
