#include "dataflow/graph.hpp"
#include "dataflow/keyed/step_state.hpp"
#include "dataflow/packed/holder.hpp"
#include "dataflow/run/feed.hpp"
#include "dataflow/tails.hpp"

namespace keyline::dataflow {
namespace {

/// A record's place among those of its time is its source, or else the step that emitted it, and then its arrival.
constexpr unsigned arrival_bits = 48;
constexpr std::uint64_t first_step = 0x8000;

/// Holds all records in the entries of one key. An entry's stamp has the record's place in time, and its value is how
/// far before that its own time lies, where it came from, and the record.
class Sorter final : public Operator {
public:
    explicit Sorter(const Setup& setup)
        : setup_(setup),
          step_(setup, {SavedStep::Kind::keyed, true}),
          kind_{.space = step_.space,
                .layout = {held_type(), true},
                .id = step_.table_id(main_table),
                .has_any_group = true},
          table_(std::make_shared<state::HotTable>(kind_, std::nullopt, step_.is_restored())) {
        only_key_.own_words().push_back(0);
    }

    Task<> process(Batch& batch, Next next) override {
        if (batch.size != 0) {
            co_await step_.room();
            add(batch);
            batch.set_records({});
        }
        if (batch.marker) co_await pass_time(*batch.marker, batch.frontier.chunk(), next);
        if (!batch.frontier.ends_chunk()) batch.frontier.tail.clear();
        step_.pass(batch.marker);
        co_await next.push(batch);
    }

private:
    /// It holds until the next suspension.
    Held& state() {
        if (table_->is_backed()) table_->load_now(only_key_);
        void* found = nullptr;
        table_->resolve(only_key_, 0, &found);
        table_->measure({&found, 1});
        return *static_cast<Held*>(found);
    }

    void add(const Batch& batch) {
        Held& held = state();
        const ByteRows& records = PackedRows::in(batch.values).parts[0];
        std::optional<ChunkNumber> chunk;
        Feed::Found from{};
        for (std::size_t row = 0; row < batch.size; ++row) {
            const Position position = batch.positions[row];
            if (chunk != position.chunk()) from = setup_.feed.find(chunk.emplace(position.chunk()));
            const Micros reached =
                std::max(step_.saved.watermark, batch.watermarks.empty() ? start_of_time : batch.watermarks[row]);
            const Micros time = std::min(std::max(batch.times[row], reached), end_of_time - 1);

            const std::optional<std::uint32_t> index = record_index(position);
            origin_.clear();
            if (index) {
                Origin origin = from.chunk->origin(*index);
                // Only a record that is behind is likely to be set aside, so only its text is worth keeping.
                if (batch.times[row] >= reached) origin.text.clear();
                stored::write_text(origin_, from.source_name);
                origin.encode(origin_);
            } else {
                origin_.append(carried_origin(position).value_or(""));
            }
            value_.clear();
            stored::write_count(value_, static_cast<std::uint64_t>(time) - batch.times[row]);
            stored::write_text(value_, stored::view(origin_));
            value_.append(records[row]);
            const std::uint64_t input = index ? from.source : first_step + rank_of(position);
            held.entries.put(step_.pages, Stamp(0, time, input << arrival_bits | held.count++), stored::view(value_));
        }
    }

    Task<> pass_time(Marker& marker, ChunkNumber chunk, Next next) {
        Micros& watermark = step_.saved.watermark;
        // Once no record can follow, all go, and time stands where the last of them leaves it, as it does for a source.
        const bool is_over = marker.watermark == end_of_time || (marker.ends_records && !setup_.follows_time);
        const Micros end = is_over ? end_of_time : marker.watermark;
        while (end > watermark) {
            Batch out = release(end, chunk);
            if (out.size == 0) break;
            watermark = out.watermarks.back();
            co_await next.push(out);
            co_await step_.room();
        }
        if (!is_over) watermark = std::max(watermark, end);
        if (marker.watermark != end_of_time) marker.watermark = watermark;
        marker.ends_records = is_over;
    }

    /// The first of the records that stand before `end`.
    Batch release(Micros end, ChunkNumber chunk) {
        Held& held = state();
        auto records = std::make_unique<PackedRows>();
        Batch out;
        std::string kept(Stamp(0, end));
        for (auto entry = detail::Collection::Cursor::in_place(held.entries, step_.pages); !entry.is_done();
             entry.advance()) {
            const Micros time = Stamp::time_in(entry.key());
            if (time >= end) break;
            if (out.size == 2 * batch_rows || records->parts[0].joined().size() > setup_.budget.chunk) {
                kept = entry.key();
                break;
            }
            std::string_view value = entry.value();
            out.times.push_back(static_cast<Micros>(time - stored::read_count(value)));
            out.watermarks.push_back(time);
            write_carried_tail(out.positions.tails.bytes(), time, Stamp::number_in(entry.key()),
                               stored::read_text(value));
            out.positions.tails.end_row();
            records->parts[0].push_back(value);
            ++out.size;
        }
        if (out.size == 0) return out;
        while (held.entries.erase_some(step_.pages, {}, kept)) {
        }
        out.values = std::move(records);
        std::ranges::fill(out.positions.heads(out.size), head_of(chunk, timed_index));
        out.frontier = just_after(out.positions[out.size - 1]);
        return out;
    }

    Setup setup_;
    StepState step_;
    state::TableKind kind_;
    std::shared_ptr<state::HotTable> table_;
    Keys only_key_{true};
    Array<char> origin_;
    Array<char> value_;
};

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_sorted_by_time(Graph& graph, NodeId input, PackedStep step) {
    using namespace dataflow;
    return add_node(graph, {.name = std::move(step.name),
                            .inputs = {input},
                            .placement = Placement::one_shard,
                            .sets_keys = true,
                            .make = [](const Setup& setup) { return std::make_unique<Sorter>(setup); },
                            .role = Role::step,
                            .definition = step.definition + ", in time order",
                            .description = std::move(step.description),
                            .wakes = [](Micros, Micros) { return true; },
                            .emits_by_time = true,
                            .starts_clock = true,
                            .delays = true});
}
