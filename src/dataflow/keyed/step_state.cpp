#include "dataflow/keyed/step_state.hpp"

#include "dataflow/windows/cell.hpp"

namespace keyline::dataflow {
namespace {

SavedStep restored_step(std::string_view bytes, SavedStep::Kind kind) {
    SavedStep saved = SavedStep::decode(bytes);
    if (saved.kind != kind) stored::throw_malformed();
    return saved;
}

}  // namespace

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
    const bool has_panes = saved.panes_per_block >= 1 && saved.panes_per_block <= CellType::most_states;
    if (saved.kind > Kind::window || has_panes != (saved.kind == Kind::window)) stored::throw_malformed();
    return saved;
}

StepState::StepState(const Setup& setup, SavedStep fresh)
    : saved(setup.part->saved ? restored_step(*setup.part->saved, fresh.kind) : std::move(fresh)),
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
