#pragma once

#include "dataflow/windows/slicing.hpp"
#include "state/hot_table.hpp"

#include <keyline/detail/collection.hpp>

// Reading a step's state from outside, in a checkpoint or while the job runs.
namespace keyline::dataflow {

/// One state of one key.
struct StateEntry {
    std::string_view key;  // Canonical.
    std::string_view state;
    /// For a step with windows that end: the window, or the slice of overlapping windows, that this covers.
    std::optional<std::pair<Micros, Micros>> window;
};

/// Pages that are only read, each time as a copy.
class ReadOnlyPages : public detail::Pages {
public:
    std::string& get(const Id& id) final { return last_ = copy(id); }
    Id add(std::string /*bytes*/) final { throw Error("stored state cannot be changed"); }
    void erase(const Id& /*id*/) final { throw Error("stored state cannot be changed"); }

private:
    std::string last_;
};

/// Tells which states of a window step's cells are of open windows, and of which.
struct OpenPanes {
    void for_each(state::Block block, std::string_view key, std::string_view cell,
                  const std::function<void(const StateEntry&)>& visit) const;

    const Slicing& slicing;
    std::int64_t per_block;
    Micros watermark;
    bool are_slices;
};

/// Called on the key's shard. The pages may be read with `copy`, during the call.
using VisitState = std::function<void(const StateEntry& entry, detail::Pages& pages)>;

/// An operator whose state can be read while it runs.
class Inspectable {
public:
    virtual ~Inspectable() = default;

    virtual bool has_word_keys() const = 0;
    /// Its one state per key. Null for a window, which has several.
    virtual const state::HotTable* table() const { return nullptr; }
    /// Visits the states of one key, and changes none. It runs on the operator's shard, wherever that is suspended.
    virtual runtime::Task<> inspect(const Keys& key, const VisitState& visit) = 0;
};

/// The canonical bytes of the only key.
std::string bytes_of_key(const Keys& key);

/// Visits the key's entry, if the table has one. Its step's own head is left out of a state that `is_timed`.
runtime::Task<> inspect_table(const state::HotTable& table, bool is_timed, detail::Pages& pages, const Keys& key,
                              const VisitState& visit);

}  // namespace keyline::dataflow
