#include "support/packed_steps.hpp"

#include <keyline/detail/window_moves.hpp>

#include <deque>

namespace keyline::testing {
namespace {

using detail::Graph;
using detail::NodeId;
using detail::WindowMove;
using Kind = Step::Kind;

void pack(Number value, ByteRows& out) {
    stored::write_fixed(out.bytes(), value);
    out.push_back(std::string(value % 40, '-'));
}

Number unpack(std::string_view bytes) { return stored::read_fixed<Number>(bytes); }

/// The values in a key's window, as `add_sliding` moves it.
using Queue = std::deque<Number>;

class QueueType final : public StateType {
public:
    QueueType() : StateType(sizeof(Queue*), alignof(Queue*), false) {}

    static Queue& at(const void* state) { return **static_cast<Queue* const*>(state); }

    void init(void* place) const override { *static_cast<Queue**>(place) = new Queue; }
    void destroy(void* state) const override { delete &at(state); }
    bool is_vacant(const void* state) const override { return at(state).empty(); }
    std::size_t heap_bytes(const void* state) const override { return at(state).size() * sizeof(Number); }

    void encode(const void* state, Array<char>& out) const override {
        for (const Number value : at(state)) stored::write_fixed(out, value);
    }

    void decode(std::string_view bytes, void* state) const override {
        while (!bytes.empty()) at(state).push_back(stored::read_fixed<Number>(bytes));
    }
};

class Queueing final : public detail::Logic {
    void apply(Records& in, std::size_t, void* const* states, Produced& out) override {
        const PackedRows& steps = PackedRows::in(in.values);
        Array<Number> values;
        out.rows.emplace();
        for (std::uint32_t row = 0; row < in.size; ++row) {
            Queue& queue = QueueType::at(states[row]);
            for (std::string_view moves = steps.parts[0][row]; !moves.empty();)
                take_step(queue, WindowMove::read(moves));
            if (steps.tag(row) != PackedRows::reports) continue;
            Number mixed = 0;
            for (const Number value : queue) mixed = mix(mixed, value);
            values.push_back(mix(mixed, Numbers::in(steps.riders[0])[steps.rider(row)]));
            out.rows->push_back(row);
        }
        out.values = std::make_unique<Numbers>(std::move(values));
    }

    static void take_step(Queue& queue, const WindowMove& move) {
        const auto [action, number, record] = move;
        if (action == WindowMove::remove_all) return queue.clear();
        if (action == WindowMove::add_last) return queue.push_back(unpack(record));
        if (action == WindowMove::add_first) return queue.push_front(unpack(record));
        KEYLINE_CHECK(!queue.empty() &&
                      unpack(record) == (action == WindowMove::remove_last ? queue.back() : queue.front()));
        action == WindowMove::remove_last ? queue.pop_back() : queue.pop_front();
    }
};

NodeId add_sliding_step(Graph& graph, const Step& step, NodeId input, const detail::PackedStep& packed) {
    const NodeId records = add_function(graph, input, [](Records& in, Produced& out) {
        auto values = std::make_unique<PackedRows>();
        for (const Number value : Numbers::in(in.values)) pack(value, values->parts[0]);
        values->riders.push_back(std::move(in.values));
        out.values = std::move(values);
    });
    const NodeId steps =
        add_sliding(graph, records, {packed, step.size, static_cast<std::int64_t>(step.count), step.every});
    return add_keyed(graph, steps,
                     {.step = {packed.name + "/queue", [] { return std::make_unique<Queueing>(); }},
                      .state = {std::make_shared<QueueType>(), packed.word_keys},
                      .may_vacate = true});
}

NodeId add_session_step(Graph& graph, const Step& step, NodeId input, const detail::PackedStep& packed, KeyForm form) {
    const auto pack_all = [](const Records& in, ByteRows& out) {
        for (const Number value : Numbers::in(in.values)) pack(value, out);
    };
    const auto unpack_all = [](const ByteRows& rows) {
        Array<Number> values;
        for (std::size_t row = 0; row < rows.size(); ++row) values.push_back(unpack(rows[row]));
        return std::make_unique<Numbers>(std::move(values));
    };
    const auto make = [&step, form] { return std::make_unique<Totals>(step.merges, form); };
    const detail::StateSpec state{std::make_shared<NumberType>(false), packed.word_keys};
    const detail::WindowSpec window{packed.name, {}, make, state, step.merges};
    return add_sessions(graph, input, {window, step.size, packed.read_keys, pack_all, unpack_all});
}

NodeId add_foreign_keys(Graph& graph, const Step& step, NodeId input, KeyForm form) {
    return add_function(graph, input, [&step, form](Records& in, Produced&) {
        PackedRows& values = PackedRows::in(in.values);
        ByteRows foreign_keys;
        for (std::size_t row = 0; row < in.size; ++row) {
            Array<Number> key;
            if (!values.parts[0][row].empty()) key.push_back(step.foreign_key(unpack(values.parts[0][row])));
            if (!key.empty() && !Step::is_null(key[0])) Numbers(key, form).canonical().write(0, foreign_keys.bytes());
            foreign_keys.end_row();
        }
        values.parts.push_back(std::move(foreign_keys));
    });
}

NodeId add_changed_only(Graph& graph, NodeId input) {
    return add_function(graph, input, [](Records& in, Produced& out) {
        const std::vector<ByteRows>& parts = PackedRows::in(in.values).parts;
        out.rows.emplace();
        for (std::uint32_t row = 0; row < in.size; ++row) {
            if (parts[0][row] != parts[2][row] || parts[1][row] != parts[3][row]) out.rows->push_back(row);
        }
    });
}

NodeId add_two_sided(Graph& graph, const Step& step, NodeId right, NodeId left, KeyForm form) {
    const bool is_of_tables = step.kind == Kind::table_join || step.kind == Kind::foreign_key_join;
    const Packing of_left = is_of_tables                ? Packing::rows
                            : step.kind == Kind::lookup ? Packing::riders
                                                        : Packing::records;
    detail::JoinSpec spec{packed_step(std::to_string(step.number), form), add_packing(graph, left, of_left),
                          add_packing(graph, right, step.kind == Kind::join ? Packing::records : Packing::rows),
                          static_cast<detail::JoinType>(step.rarity)};
    switch (step.kind) {
        case Kind::join:
            return add_stream_join(
                graph, spec, step.count != 0 ? std::nullopt : std::optional(detail::JoinRange{step.size, step.every}));
        case Kind::lookup:
            if (step.count != 0) return add_lookup(graph, {spec.step, spec.left, {}, {spec.right}});
            return add_lookup(graph, {spec.step, spec.left, {spec.right}});
        case Kind::as_of: return add_lookup_as_of(graph, spec.left, spec.right, spec.step);
        case Kind::table_join: return add_table_join(graph, spec);
        default:
            spec.left = add_foreign_keys(graph, step, spec.left, form);
            return add_changed_only(graph, add_foreign_key_join(graph, spec, form == KeyForm::word));
    }
}

}  // namespace

detail::PackedStep packed_step(std::string name, KeyForm form) {
    return {std::move(name), form == KeyForm::word, [form](const Keys& keys) { return read_keys(keys, form); }};
}

NodeId add_packing(Graph& graph, NodeId input, Packing packing) {
    return add_function(graph, input, [packing](Records& in, Produced& out) {
        auto values = std::make_unique<PackedRows>(packing == Packing::riders ? 0 : 1);
        for (std::size_t row = 0; row < in.size; ++row) {
            const Record record = record_at(in, row);
            values->tags.push_back(Step::is_null(record.key) ? PackedRows::matches_nothing : PackedRows::plain);
            if (packing == Packing::riders) continue;
            packing == Packing::rows&& Step::deletes(record) ? values->parts[0].end_row()
                                                             : pack(record.value, values->parts[0]);
        }
        if (packing == Packing::riders) values->riders.push_back(std::move(in.values));
        out.values = std::move(values);
    });
}

NodeId add_unpacking(Graph& graph, NodeId input) {
    return add_function(graph, input, [](Records& in, Produced& out) {
        const PackedRows& packed = PackedRows::in(in.values);
        Array<Number> values;
        for (std::size_t row = 0; row < in.size; ++row) {
            Number mixed = packed.riders.empty() ? 0 : mix(0, Numbers::in(packed.riders[0])[packed.rider(row)] + 1);
            for (const ByteRows& part : packed.parts) mixed = mix(mixed, part[row].empty() ? 0 : unpack(part[row]) + 1);
            values.push_back(mixed);
        }
        out.values = std::make_unique<Numbers>(std::move(values));
    });
}

NodeId add_packed_step(Graph& graph, const Step& step, const std::vector<NodeId>& inputs, KeyForm form) {
    if (inputs.size() == 2) return add_unpacking(graph, add_two_sided(graph, step, inputs[0], inputs[1], form));
    const detail::PackedStep packed = packed_step(std::to_string(step.number), form);
    if (step.kind == Kind::session) return add_session_step(graph, step, inputs[0], packed, form);
    if (step.kind == Kind::sorted_sink)
        return add_unpacking(graph, add_sorted_by_time(graph, add_packing(graph, inputs[0], Packing::records), packed));
    if (step.kind != Kind::latest) return add_sliding_step(graph, step, inputs[0], packed);
    return add_unpacking(graph, add_latest(graph, add_packing(graph, inputs[0], Packing::rows), {packed}));
}

}  // namespace keyline::testing
