#include "dataflow/packed/relations.hpp"

#include <keyline/detail/typed/packing.hpp>
#include <keyline/error.hpp>

#include <absl/container/flat_hash_map.h>

namespace keyline::detail {
namespace {

NodeId node_of(const Link& other, const Link& in_job_of) {
    if (other.plan != in_job_of.plan) throw Error("only streams and tables of the same job can be joined");
    return other.node;
}

std::vector<NodeId> nodes_of(const std::vector<Link>& others, const Link& in_job_of) {
    std::vector<NodeId> nodes;
    nodes.reserve(others.size());
    for (const Link& other : others) nodes.push_back(node_of(other, in_job_of));
    return nodes;
}

}  // namespace

Link latest_rows(const Link& input, PackedStep step, std::optional<Ttl> ttl) {
    step.ttl = input.time_to_live(ttl);
    return input.at(add_latest(input.plan->edit(), input.node, {std::move(step)}));
}

Link sort_rows_by_time(const Link& input, PackedStep step) {
    input.require_times("sorted_by_time");
    return input.at(add_sorted_by_time(input.plan->edit(), input.node, std::move(step)));
}

Link look_up_rows(const Link& stream, const std::vector<Link>& tables, const std::vector<Link>& singletons,
                  PackedStep step) {
    return stream.at(add_lookup(
        stream.plan->edit(), {std::move(step), stream.node, nodes_of(tables, stream), nodes_of(singletons, stream)}));
}

Link look_up_rows_as_of(const Link& stream, const Link& table, PackedStep step) {
    stream.require_times("lookup_as_of");
    table.require_times("the table of lookup_as_of");
    Link found = stream.at(add_lookup_as_of(stream.plan->edit(), stream.node, node_of(table, stream), std::move(step)));
    found.timing = least_timing(stream.timing, table.timing);
    return found;
}

Link join_streams(const Link& left, const Link& right, JoinType type, PackedStep step, std::optional<JoinRange> range,
                  std::optional<Ttl> ttl) {
    if (range) {
        left.require_times("a join within a range");
        right.require_times("a join within a range");
    }
    Link both = left;
    both.timing = least_timing(left.timing, right.timing);
    step.ttl = both.time_to_live(ttl);
    return both.at(add_stream_join(left.plan->edit(), {std::move(step), left.node, node_of(right, left), type}, range));
}

Link join_tables(const Link& left, const Link& right, JoinType type, PackedStep step,
                 std::optional<bool> word_foreign_keys) {
    JoinSpec spec{std::move(step), left.node, node_of(right, left), type};
    Graph& graph = left.plan->edit();
    Link joined = left.at(word_foreign_keys ? add_foreign_key_join(graph, std::move(spec), *word_foreign_keys)
                                            : add_table_join(graph, std::move(spec)));
    joined.timing = least_timing(left.timing, right.timing);
    return joined;
}

struct SliceRows::Index {
    Keys keys;
    /// Empty until the slice is first asked for a key.
    absl::flat_hash_map<std::string, std::size_t> rows;
};

void SliceRows::select(std::size_t begin, std::size_t end) {
    begin_ = begin;
    end_ = end;
    if (index_) index_->rows.clear();
}

std::size_t SliceRows::row_of(std::string_view key) const {
    if (!index_) index_ = std::make_shared<Index>(Index{keys_.canonical()});
    if (index_->rows.empty()) {
        Array<char> bytes;
        for (std::size_t row = begin_; row < end_; ++row) {
            bytes.clear();
            index_->keys.write(row, bytes);
            index_->rows.try_emplace(std::string(stored::view(bytes)), row);
        }
    }
    const auto found = index_->rows.find(absl::string_view(key.data(), key.size()));
    if (found == index_->rows.end())
        throw Error(
            "a snapshot has only the keys of its batch, as any other may be on another shard; use "
            "lookup_keyed_singleton before the slice");
    return found->second;
}

}  // namespace keyline::detail
