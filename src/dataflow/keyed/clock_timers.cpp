#include "dataflow/keyed/clock_timers.hpp"

#include "dataflow/run/feed.hpp"

namespace keyline::dataflow {
namespace {

/// The time of day may jump while a shard sleeps.
constexpr std::chrono::seconds longest_doze(1);

}  // namespace

void ClockCellType::discard(const void* cell, detail::Pages& pages) const {
    header(cell).timers.discard(pages);
    inner().discard(state(cell), pages);
}

void ClockCellType::encode(const void* cell, Array<char>& out) const {
    stored::write_fixed(out, header(cell).armed);
    header(cell).timers.encode(out);
    inner().encode(state(cell), out);
}

void ClockCellType::decode(std::string_view bytes, void* cell) const {
    header(cell).armed = stored::read_fixed<Micros>(bytes);
    header(cell).timers.decode(bytes);
    inner().decode(bytes, state(cell));
}

ClockTimers::ClockTimers(std::shared_ptr<const ClockCellType> cell_type, StepState& step, const Setup& setup)
    : type(std::move(cell_type)), queue(step, setup.budget, clock_table) {
    setup.shard.spawn(watch(setup.shard, setup.feed, step.is_restored()));
}

Task<> ClockTimers::watch(runtime::Shard& shard, Feed& feed, bool is_restored) {
    runtime::Platform& platform = shard.platform();
    if (is_restored) feed.tick();  // The step reads its queue with its first batch.
    while (true) {
        const Micros due = queue.first_due();
        const Micros now = platform.wall_clock();
        if (due <= now) {
            const auto has_fired = [this, before = chunks_] { return chunks_ != before; };
            feed.tick();
            co_await shard.until(has_fired);
            continue;
        }
        std::optional<runtime::Duration> deadline;
        if (due != end_of_time) deadline = platform.set_alarm(platform.task_clock() + runtime::Duration(due - now));
        if (deadline) deadline = std::min(*deadline, platform.steady_clock() + longest_doze);
        const auto has_changed = [&] {
            return queue.first_due() != due || (due != end_of_time && platform.wall_clock() >= due);
        };
        co_await shard.until(has_changed, deadline);
    }
}

}  // namespace keyline::dataflow
