#include "dataflow/graph.hpp"
#include "dataflow/packed/reshaping.hpp"
#include "dataflow/packed/rows_type.hpp"
#include "dataflow/windows/partials.hpp"

namespace keyline::dataflow {
namespace {

/// The first table's rows have this tag, and the others count on from it. A singleton's are tagged `clears`, so that
/// every shard gets them, and start with its number.
constexpr std::uint8_t first_table = right_side;
constexpr std::size_t most_inputs = 200;

class Lookup final : public detail::Logic {
public:
    Lookup(std::size_t tables, std::size_t singletons) : tables_(tables), singletons_(singletons) {}

    std::string save() const override {
        Array<char> out;
        for (const std::string& row : singletons_) stored::write_text(out, row);
        return std::string(stored::view(out));
    }

    void restore(std::string_view saved) override {
        for (std::size_t number = 0; !saved.empty(); ++number) {
            if (number == singletons_.size()) stored::throw_malformed();
            singletons_[number] = stored::read_text(saved);
        }
    }

    void apply(Records& in, std::size_t begin, void* const* states, Produced& out) override {
        PackedRows& input = PackedRows::in(in.values);
        auto found = std::make_unique<PackedRows>(tables_ + singletons_.size());
        Array<std::uint32_t>& rows = out.rows.emplace();
        for (auto row = static_cast<std::uint32_t>(begin); row < in.size; ++row) {
            Bytes* const kept = RowsType::rows(states[row]);
            const std::uint8_t tag = input.tags[row];
            if (tag > PackedRows::matches_nothing) {
                change(tag, input.parts[0][row], kept);
                continue;
            }
            for (std::size_t table = 0; table < tables_; ++table)
                found->parts[table].push_back(tag == PackedRows::plain ? kept[table] : std::string_view());
            for (std::size_t number = 0; number < singletons_.size(); ++number)
                found->parts[tables_ + number].push_back(singletons_[number]);
            found->tags.push_back(std::exchange(has_changed_, false) ? PackedRows::follows_change : PackedRows::plain);
            rows.push_back(row);
        }
        move_riders(input, in.size, rows, *found);
        out.values = std::move(found);
    }

    void expire(const detail::Groups& /*groups*/, Produced& /*out*/) override { has_changed_ = true; }

private:
    void change(std::uint8_t tag, std::string_view row, Bytes* kept) {
        if (tag == PackedRows::clears) {
            std::string& singleton = singletons_[stored::read_count(row)];
            singleton = row;
        } else {
            kept[tag - first_table] = row;
        }
        has_changed_ = true;
    }

    std::size_t tables_;
    std::vector<std::string> singletons_;
    bool has_changed_ = false;
};

/// Gives an input's rows one part, a tag, and no riders unless they are the stream's.
NodeId add_input(Graph& graph, NodeId input, std::uint8_t tag, bool with_canonical_keys) {
    return add_reshaping(graph, input, [=](Records& in, PackedRows& values, Produced&) {
        values.parts.resize(1);
        while (values.parts[0].size() < in.size) values.parts[0].end_row();
        if (tag != PackedRows::plain) {
            values.tags.clear();
            values.riders.clear();
            values.rider_of.clear();
        }
        add_to_tags(values, in.size, tag);
        if (with_canonical_keys) make_canonical(in.keys);
    });
}

NodeId add_singleton(Graph& graph, NodeId input, std::size_t number, bool word_keys) {
    const auto label = [=](Records& in, PackedRows& values, Produced& out) {
        auto labelled = std::make_unique<PackedRows>();
        Keys keys(word_keys);
        for (std::size_t row = 0; row < in.size; ++row) {
            stored::write_count(labelled->parts[0].bytes(), number);
            labelled->parts[0].push_back(values.parts[0][row]);
            add_any_key(keys);
        }
        add_to_tags(*labelled, in.size, PackedRows::clears);
        out.values = std::move(labelled);
        out.keys = std::make_unique<KeyColumn>(std::move(keys));
    };
    return add_reshaping(graph, input, label, true);
}

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_lookup(Graph& graph, LookupSpec spec) {
    using namespace dataflow;
    const std::size_t tables = spec.tables.size();
    const std::size_t singletons = spec.singletons.size();
    if (tables + singletons > most_inputs)
        throw Error("one step can read at most " + std::to_string(most_inputs) + " tables");

    // A singleton has no key of the front end's class, so then all inputs go by their canonical keys.
    const bool is_canonical = singletons != 0;
    KEYLINE_CHECK(!is_canonical || !spec.step.ttl);
    const ReadKeys read_keys = spec.step.read_keys;
    if (is_canonical) spec.step.read_keys = [](const Keys& keys) { return std::make_unique<KeyColumn>(keys); };
    std::vector<NodeId> inputs;
    inputs.reserve(tables + singletons + 1);
    for (std::size_t table = 0; table < tables; ++table)
        inputs.push_back(add_input(graph, spec.tables[table], first_table + table, is_canonical));
    for (std::size_t number = 0; number < singletons; ++number)
        inputs.push_back(add_singleton(graph, spec.singletons[number], number, spec.step.word_keys));
    inputs.push_back(add_input(graph, spec.stream, PackedRows::plain, is_canonical));

    const NodeId merged =
        inputs.size() == 1 ? inputs.front() : add_lookup_merge(graph, std::move(inputs), Timekeeping::ignored);
    const NodeId node = add_keeping_rows(graph, merged, spec.step, tables,
                                         [=] { return std::make_unique<Lookup>(tables, singletons); });
    graph.nodes[node].broadcasts = is_canonical;
    if (!is_canonical) return node;
    const NodeId last = add_reshaping(graph, node, [read_keys](Records& in, PackedRows&, Produced& out) {
        out.keys = read_keys(in.keys->canonical());
    });
    graph.nodes[last].stands_for = node;
    return last;
}
