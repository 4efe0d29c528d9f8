#pragma once

#include "dataflow/operator.hpp"
#include "state/keeper.hpp"
#include "state/page_table.hpp"

#include <keyline/detail/graph.hpp>

namespace keyline::dataflow {

/// A step's tables, counted from its first.
enum StepTable : state::TableId { main_table = 0, slice_table = 1, timer_table = 1, page_table = 2, clock_table = 3 };

/// What a stateful step saves besides its tables. It says how those are to be read, too.
struct SavedStep {
    enum class Kind : std::uint8_t { keyed, timed, window };

    std::string encode() const;
    static SavedStep decode(std::string_view bytes);

    Kind kind = Kind::keyed;
    bool word_keys = false;
    Micros watermark = start_of_time;
    detail::Windows windows;
    std::int64_t panes_per_block = 0;
    /// What the front end has that belongs to no key.
    std::string shared;
};

/// What every stateful operator has on each shard.
class StepState {
public:
    /// `fresh` is what it starts from unless it has been saved.
    StepState(const Setup& setup, SavedStep fresh);

    /// Whether the store may have entries from an earlier run.
    bool is_restored() const { return is_restored_; }
    state::TableId table_id(StepTable table) const { return part_.first_table + table; }
    state::TableKind main_kind(state::SlotLayout layout) { return {space, std::move(layout), table_id(main_table)}; }

    /// To be awaited before each batch.
    auto room() { return space.keeper().shard().until(has_room_); }
    /// To be called just before a batch that has the marker goes on.
    void pass(const std::optional<Marker>& marker);

    SavedStep saved;
    state::Space space;

private:
    struct HasRoom {
        bool operator()() const { return space.has_room(); }
        const state::Space& space;
    };

    Part& part_;
    bool is_restored_;
    HasRoom has_room_{space};

public:
    state::PageTable pages{space, table_id(page_table), is_restored_};
};

}  // namespace keyline::dataflow
