#pragma once

#include "base/names.hpp"
#include "dataflow/packed/relations.hpp"

// What the operators on packed rows do to their inputs and outputs.
namespace keyline::dataflow {

using Reshape = std::function<void(Records& in, PackedRows& values, Produced& out)>;

/// Adds a nameless step without state. `reshape` may change `in` where it is, and any shard may call it.
detail::NodeId add_reshaping(detail::Graph& graph, detail::NodeId input, Reshape reshape, bool sets_keys = false,
                             bool expands = false);

/// Added to the tags of the right input of a join, or those of a lookup's table.
inline constexpr std::uint8_t right_side = 4;

/// Marks the input's rows as the right side's.
detail::NodeId add_right_side(detail::Graph& graph, detail::NodeId input);

/// Gives each row a tag, with these bits added.
void add_to_tags(PackedRows& values, std::size_t size, std::uint8_t bits);

/// Replaces a column of keys by a `KeyColumn`.
void make_canonical(ColumnPtr& keys);

/// Adds a key for a record whose key does not matter.
void add_any_key(Keys& keys);

/// Gives `to` the riders of these rows, which may repeat or be `no_rider`.
void carry_riders(const PackedRows& from, Rows rows, PackedRows& to);

/// The same for rows in rising order, which may take the riders from `from`.
void move_riders(PackedRows& from, std::size_t size, Rows rows, PackedRows& to);

std::string_view name_of(detail::JoinType type);

}  // namespace keyline::dataflow
