// Three steps: the left rows by their own key, which says which foreign key each had before; the right rows with the
// left ones that refer to them; and the joined rows by the left key, which says what each was before.
#include "dataflow/graph.hpp"
#include "dataflow/packed/holder.hpp"
#include "dataflow/packed/reshaping.hpp"
#include "dataflow/windows/partials.hpp"

namespace keyline::dataflow {
namespace {

using detail::Event;
using detail::JoinType;

/// Added to the tag of a left row that leaves a foreign key for another, where its next record takes it.
constexpr std::uint8_t moves_on = 8;

using Pair = std::pair<std::string_view, std::string_view>;

/// Two rows as one, which is absent if the first is.
void write_pair(ByteRows& out, std::string_view first, std::string_view second) {
    if (!first.empty()) {
        stored::write_text(out.bytes(), first);
        out.write(second);
    }
    out.end_row();
}

Pair read_pair(std::string_view both) {
    if (both.empty()) return {};
    const std::string_view first = stored::read_text(both);
    return {first, both};
}

ColumnPtr as_column(const Keys& keys) { return std::make_unique<KeyColumn>(keys); }

/// Turns the changes of the left rows into {row, left key} under their foreign keys.
void refer(Records& in, const PackedRows& changes, bool word_foreign_keys, Produced& out) {
    const Keys own_keys = in.keys->canonical();
    Keys foreign_keys(word_foreign_keys);
    auto references = std::make_unique<PackedRows>(2);
    Array<std::uint32_t>& rows = out.rows.emplace();
    const auto add = [&](std::uint32_t row, std::string_view value, std::string_view foreign_key, std::uint8_t tag) {
        foreign_key.empty() ? add_any_key(foreign_keys) : foreign_keys.add(foreign_key);
        references->parts[0].push_back(value);
        own_keys.write(row, references->parts[1].bytes());
        references->parts[1].end_row();
        references->tags.push_back(foreign_key.empty() ? tag | PackedRows::matches_nothing : tag);
        rows.push_back(row);
    };
    for (std::uint32_t row = 0; row < in.size; ++row) {
        const auto [after, new_key] = read_pair(changes.parts[0][row]);
        const auto [before, old_key] = read_pair(changes.parts[1][row]);
        if (after.empty() || (!old_key.empty() && old_key != new_key))
            add(row, {}, old_key, after.empty() ? 0 : moves_on);
        if (!after.empty()) add(row, after, new_key, 0);
    }
    carry_riders(changes, rows, *references);
    out.values = std::move(references);
    out.keys = std::make_unique<KeyColumn>(std::move(foreign_keys));
}

/// A foreign key's state is its right row, and as entries the left rows by their keys. It emits joined rows.
class References final : public Holder {
public:
    References(JoinType type, bool word_keys) : Holder(1), type_(type), keys_(word_keys) {}

private:
    bool handle(const Event& event, Held& held) override {
        const std::uint8_t tag = input_tag();
        const bool is_null = (tag & PackedRows::matches_nothing) != 0;
        if ((tag & right_side) != 0) {
            if (is_null || input() == held.row) return true;
            const auto rejoin = [&](std::string_view entry, std::string_view left) {
                emit_joined(entry.substr(1), left, input(), event.time);
            };
            if (!sweep(held, {}, "\x01", rejoin)) return false;
            held.row = input();
            return true;
        }
        entry_.assign(1, 0).append(input(1));
        if (!is_null)
            input().empty() ? held.entries.erase(pages(), entry_) : held.entries.put(pages(), entry_, input());
        if ((tag & moves_on) == 0) emit_joined(input(1), input(), is_null ? std::string_view() : held.row, event.time);
        return true;
    }

    void emit_joined(std::string_view key, std::string_view left, std::string_view right, Micros time) {
        joined_.clear();
        write_pair(joined_, type_ == JoinType::inner && right.empty() ? std::string_view() : left, right);
        emit({joined_[0]}, PackedRows::plain, time, true);
        keys_.add(key);
    }

    void finish(Produced& out) override {
        out.keys = std::make_unique<KeyColumn>(std::exchange(keys_, Keys(keys_.are_words())));
    }

    JoinType type_;
    Keys keys_;
    std::string entry_;
    ByteRows joined_;
};

NodeId add_left(Graph& graph, const detail::JoinSpec& spec) {
    const NodeId paired = add_reshaping(graph, spec.left, [](Records& in, PackedRows& values, Produced&) {
        ByteRows pairs;
        for (std::size_t row = 0; row < in.size; ++row) write_pair(pairs, values.parts[0][row], values.parts[1][row]);
        values.parts = {std::move(pairs)};
        values.tags.clear();
    });
    detail::LatestSpec left{spec.step};
    left.step.name.clear();
    return add_latest(graph, add_followed_table(graph, paired), std::move(left));
}

NodeId add_right(Graph& graph, NodeId input) {
    return add_reshaping(graph, input, [](Records& in, PackedRows& values, Produced&) {
        values.parts.resize(2);
        while (values.parts[1].size() < in.size) values.parts[1].end_row();
        add_to_tags(values, in.size, right_side);
        make_canonical(in.keys);
    });
}

NodeId add_unpairing(Graph& graph, NodeId input, const detail::ReadKeys& read_keys) {
    return add_reshaping(graph, input, [read_keys](Records& in, PackedRows& values, Produced& out) {
        std::vector<ByteRows> parts(4);
        for (std::size_t change = 0; change < 2; ++change) {
            for (std::size_t row = 0; row < in.size; ++row) {
                const auto [left, right] = read_pair(values.parts[change][row]);
                parts[2 * change].push_back(left);
                parts[2 * change + 1].push_back(right);
            }
        }
        values.parts = std::move(parts);
        out.keys = read_keys(in.keys->canonical());
    });
}

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_foreign_key_join(Graph& graph, JoinSpec spec, bool word_foreign_keys) {
    using namespace dataflow;
    KEYLINE_CHECK(spec.type != JoinType::outer);
    spec.step.definition += ", " + std::string(name_of(spec.type)) + " by a foreign key";
    const NodeId left = add_left(graph, spec);
    const auto refer_to_right = [=](Records& in, PackedRows& values, Produced& out) {
        refer(in, values, word_foreign_keys, out);
    };
    const NodeId referring = add_reshaping(graph, left, refer_to_right, true, true);

    const PackedStep by_foreign_key{
        .word_keys = word_foreign_keys, .read_keys = as_column, .definition = spec.step.definition};
    ProcessSpec references = holding<References>(by_foreign_key, spec.type, spec.step.word_keys);
    references.sets_keys = true;
    references.has_timers = false;
    const NodeId right =
        add_process(graph, add_merge(graph, {referring, add_right(graph, add_followed_table(graph, spec.right))}),
                    std::move(references));

    LatestSpec rows{spec.step};
    rows.step.read_keys = as_column;
    rows.step.ttl.reset();
    const NodeId joined = add_latest(graph, right, std::move(rows));
    add_companion(graph, joined, left, "left");
    add_companion(graph, joined, right, "right");
    const NodeId last = add_unpairing(graph, joined, spec.step.read_keys);
    graph.nodes[last].stands_for = joined;
    return last;
}
