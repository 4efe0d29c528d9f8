#include <keyline/detail/logic.hpp>

namespace keyline::detail {

void Aggregator::merge_runs(std::span<const StateRun> runs) {
    Array<void*> into;
    Array<const void*> from;
    for (const StateRun& run : runs) {
        void** const targets = into.extend(run.count);
        const void** const sources = from.extend(run.count);
        for (std::size_t index = 0; index < run.count; ++index) {
            targets[index] = run.into;
            sources[index] = run.at(index);
        }
        if (into.size() < batch_rows && &run != &runs.back()) continue;
        merge(into, from.data());
        into.clear();
        from.clear();
    }
}

}  // namespace keyline::detail
