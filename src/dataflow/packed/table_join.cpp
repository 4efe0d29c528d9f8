#include "dataflow/graph.hpp"
#include "dataflow/packed/reshaping.hpp"
#include "dataflow/packed/rows_type.hpp"

namespace keyline::dataflow {
namespace {

using detail::JoinType;

constexpr const char* two_rows_of_null =
    "both sides of an outer join have a row under this null key, and a table has room for one; filter out null keys "
    "on one side, or give them a value";

using Sides = std::pair<std::string_view, std::string_view>;

/// Under a null key the two rows do not match.
Sides matched(Sides rows, bool is_null) { return is_null && !rows.first.empty() ? Sides{rows.first, {}} : rows; }

/// A key's state is its left row, its right row, and a mark if the key is null.
class TableJoin final : public detail::Logic {
public:
    explicit TableJoin(JoinType type) : type_(type) {}

    void apply(Records& in, std::size_t begin, void* const* states, Produced& out) override {
        PackedRows& input = PackedRows::in(in.values);
        auto changes = std::make_unique<PackedRows>(4);
        Array<std::uint32_t>& rows = out.rows.emplace();
        for (auto row = static_cast<std::uint32_t>(begin); row < in.size; ++row) {
            Bytes* const kept = RowsType::rows(states[row]);
            const bool is_right = (input.tag(row) & right_side) != 0;
            const bool is_null = (input.tag(row) & PackedRows::matches_nothing) != 0;
            const std::string_view value = input.parts[0][row];
            if (is_null && type_ == JoinType::outer && !value.empty() && kept[is_right ? 0 : 1].size() != 0) {
                out.failures.push_back({row, two_rows_of_null});
                continue;
            }
            const Sides before = joined({kept[0], kept[1]}, is_null);
            const Sides after = joined(is_right ? Sides{kept[0], value} : Sides{value, kept[1]}, is_null);
            if (after != before) {
                add(*changes, after, before);
                changes->tags.push_back(is_right ? PackedRows::from_right : PackedRows::plain);
                rows.push_back(row);
            }
            kept[is_right ? 1 : 0] = value;
            if (is_null) kept[2] = kept[0].size() + kept[1].size() == 0 ? "" : "null";
        }
        move_riders(input, in.size, rows, *changes);
        out.values = std::move(changes);
    }

    void expire(const detail::Groups& groups, Produced& out) override {
        auto changes = std::make_unique<PackedRows>(4);
        Array<std::uint32_t>& rows = out.rows.emplace();
        for (std::uint32_t row = 0; row < groups.keys.size(); ++row) {
            const Bytes* const kept = RowsType::rows(groups.states[row]);
            const Sides before = joined({kept[0], kept[1]}, kept[2].size() != 0);
            if (before == Sides()) continue;
            add(*changes, {}, before);
            rows.push_back(row);
        }
        out.values = std::move(changes);
    }

private:
    Sides joined(Sides rows, bool is_null) const {
        rows = matched(rows, is_null);
        const bool is_there =
            type_ == JoinType::outer || (!rows.first.empty() && (type_ == JoinType::left || !rows.second.empty()));
        return is_there ? rows : Sides();
    }

    static void add(PackedRows& changes, const Sides& after, const Sides& before) {
        changes.parts[0].push_back(after.first);
        changes.parts[1].push_back(after.second);
        changes.parts[2].push_back(before.first);
        changes.parts[3].push_back(before.second);
    }

    JoinType type_;
};

}  // namespace
}  // namespace keyline::dataflow

std::pair<std::string_view, std::string_view> keyline::detail::sides_of_key(std::string_view state) {
    const std::string_view left = stored::read_text(state);
    const std::string_view right = stored::read_text(state);
    return dataflow::matched({left, right}, !state.empty());
}

keyline::detail::NodeId keyline::detail::add_table_join(Graph& graph, JoinSpec spec) {
    using namespace dataflow;
    spec.step.definition += ", " + std::string(name_of(spec.type));
    const NodeId merged = add_merge(graph, {spec.left, add_right_side(graph, spec.right)});
    const NodeId node = add_keeping_rows(graph, add_followed_table(graph, merged), spec.step, 3,
                                         [type = spec.type] { return std::make_unique<TableJoin>(type); });
    graph.nodes[node].delays = true;
    return node;
}
