#include "dataflow/keyed/step_state.hpp"

namespace keyline::dataflow {

std::string SavedStep::encode() const {
    Array<char> out;
    stored::write_fixed(out, kind);
    stored::write_count(out, word_keys ? 1 : 0);
    for (const std::int64_t number : {watermark, windows.size, windows.step, panes_per_block})
        stored::write_fixed(out, number);
    stored::write_text(out, windows.zone);
    out.append(shared);
    return std::string(stored::view(out));
}

SavedStep SavedStep::decode(std::string_view bytes) {
    SavedStep saved{stored::read_fixed<Kind>(bytes), stored::read_count(bytes) != 0};
    for (std::int64_t* number : {&saved.watermark, &saved.windows.size, &saved.windows.step, &saved.panes_per_block}) {
        *number = stored::read_fixed<std::int64_t>(bytes);
    }
    saved.windows.zone = stored::read_text(bytes);
    saved.shared = bytes;
    return saved;
}

StepState::StepState(const Setup& setup, SavedStep fresh)
    : saved(setup.part->saved ? SavedStep::decode(*setup.part->saved) : std::move(fresh)),
      space(setup.keeper, true),
      part_(*setup.part),
      is_restored_(part_.saved && setup.keeper.storage().is_restored()) {
    setup.gauges.state = &space.account();
}

void StepState::pass(const std::optional<Marker>& marker) {
    if (!marker || marker->epoch == 0) return;
    space.freeze(marker->epoch);
    if (space.keeper().shard().index() == 0) part_.saved = saved.encode();
}

}  // namespace keyline::dataflow
