#include "dataflow/graph.hpp"
#include "dataflow/packed/reshaping.hpp"
#include "dataflow/packed/rows_type.hpp"

namespace keyline::dataflow {
namespace {

class Latest final : public detail::Logic {
public:
    explicit Latest(const detail::LatestSpec& spec) : patch_(spec.patch), expiry_deletes_(spec.expiry_deletes) {}

    void apply(Records& in, std::size_t begin, void* const* states, Produced& out) override {
        PackedRows& input = PackedRows::in(in.values);
        auto changes = std::make_unique<PackedRows>(2);
        Array<std::uint32_t>& rows = out.rows.emplace();
        for (auto row = static_cast<std::uint32_t>(begin); row < in.size && !out.clears; ++row) {
            if (input.tag(row) == PackedRows::clears) {
                clearing_ = input.copy({&row, 1});
                out.clears = true;
                out.resume_at = row + 1;
                continue;
            }
            Bytes& kept = *RowsType::rows(states[row]);
            const std::optional<std::string_view> after = new_row(input, row, kept, out.failures);
            if (!after || (after->empty() && kept.size() == 0)) continue;
            changes->parts[0].push_back(*after);
            changes->parts[1].push_back(kept);
            kept = *after;
            rows.push_back(row);
        }
        move_riders(input, in.size, rows, *changes);
        out.values = std::move(changes);
    }

    void expire(const detail::Groups& groups, Produced& out) override {
        if (!expiry_deletes_ && !clearing_) return;
        auto changes = std::make_unique<PackedRows>(2);
        Array<std::uint32_t>& rows = out.rows.emplace();
        for (std::uint32_t row = 0; row < groups.keys.size(); ++row) {
            const Bytes& kept = *RowsType::rows(groups.states[row]);
            if (kept.size() == 0) continue;
            changes->parts[0].end_row();
            changes->parts[1].push_back(kept);
            rows.push_back(row);
        }
        if (clearing_) carry_riders(PackedRows::in(clearing_), std::vector<std::uint32_t>(rows.size()), *changes);
        out.values = std::move(changes);
    }

private:
    std::optional<std::string_view> new_row(const PackedRows& input, std::uint32_t row, const Bytes& before,
                                            Failures& failures) {
        if (!patch_ || input.parts[1][row].empty()) return input.parts[0][row];
        try {
            patched_.clear();
            patch_(before, input.parts[0][row], input.parts[1][row], patched_);
            return stored::view(patched_);
        } catch (const Error& error) {
            failures.push_back({row, error.what()});
            return std::nullopt;
        }
    }

    decltype(detail::LatestSpec::patch) patch_;
    bool expiry_deletes_;
    Array<char> patched_;
    ColumnPtr clearing_;  // The record that cleared the table last.
};

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_latest(Graph& graph, NodeId input, LatestSpec spec) {
    KEYLINE_CHECK(!spec.may_clear || !spec.step.ttl);
    const PackedStep step = std::move(spec.step);
    const NodeId node =
        dataflow::add_keeping_rows(graph, input, step, 1, [spec] { return std::make_unique<dataflow::Latest>(spec); });
    graph.nodes[node].broadcasts = spec.may_clear;
    return node;
}
