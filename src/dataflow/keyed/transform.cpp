#include "dataflow/graph.hpp"
#include "dataflow/keyed/expiring.hpp"
#include "dataflow/keyed/step_state.hpp"
#include "dataflow/reading/inspection.hpp"
#include "state/scan.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

/// A row that every shard gets has a key of one of them. This gives it any key that the shard can find a state for.
Keys with_own_keys(const Keys& keys, const PackedRows& values, const Setup& setup) {
    Array<char> own;
    for (std::uint64_t word = 0; own.empty(); ++word) {
        ordered::write_word(own, word);
        const unsigned group = state::group_of_bytes(stored::view(own), keys.are_words());
        if (state::owner_of(group, setup.shards.size()) != setup.shard.index()) own.clear();
    }
    Keys found(keys.are_words());
    for (std::size_t row = 0; row < keys.size(); ++row)
        values.tag(row) == PackedRows::clears ? found.add(stored::view(own)) : found.add(keys, row);
    return found;
}

/// The state of a keyed step on one shard.
struct KeyedState {
    KeyedState(const detail::KeyedSpec& spec, const Setup& setup)
        : step(setup, {SavedStep::Kind::keyed, spec.state.word_keys}),
          kind(step.main_kind({spec.state.type, spec.state.word_keys})),
          table(std::make_shared<state::HotTable>(kind, std::nullopt, step.is_restored())),
          read_keys(spec.read_keys),
          may_vacate(spec.may_vacate) {}

    /// After the states of these rows have been worked on.
    void settle(const Keys& keys, std::size_t begin, std::size_t end) {
        table->measure({states.data() + begin, end - begin});
        if (!may_vacate) return;
        Keys vacant(keys.are_words());
        for (std::size_t row = begin; row < end; ++row) {
            if (kind.layout.type->is_vacant(states[row])) vacant.add(keys, row);
        }
        table->erase(vacant);
    }

    StepState step;
    state::TableKind kind;
    std::shared_ptr<state::HotTable> table;
    detail::ReadKeys read_keys;
    bool may_vacate;
    Array<void*> states;
};

/// Runs a front end's logic on each batch. For a keyed step, it first finds the state of every row.
class Transform final : public Operator, public Inspectable {
public:
    Transform(const detail::TransformSpec& spec, const detail::KeyedSpec* keyed, const Setup& setup)
        : setup_(setup), logic_(spec.make()), how_{spec.expands, setup.numbers_children}, is_sink_(spec.is_sink) {
        if (keyed == nullptr) return;
        logic_->bind(keyed_.emplace(*keyed, setup).step.pages);
        logic_->restore(keyed_->step.saved.shared);
    }

    const state::HotTable* table() const override { return keyed_->table.get(); }
    bool has_word_keys() const override { return keyed_->step.saved.word_keys; }
    Task<> inspect(const Keys& key, const VisitState& visit) override {
        return inspect_table(*keyed_->table, false, keyed_->step.pages, key, visit);
    }

    Task<> process(Batch& batch, Next next) override {
        if (is_sink_) Counts::add(setup_.counts.records_out, batch.size);
        if (batch.size == 0) {
            co_await pass(batch, next);
            co_return;
        }
        const Keys keys = keyed_ ? keys_of(batch) : Keys();
        for (std::size_t begin = 0, size = batch.size; begin < size;) {
            if (keyed_) {
                co_await keyed_->step.room();
                if (keyed_->table->is_backed()) co_await keyed_->table->load(keys, begin);
                keyed_->states.resize(size);
                keyed_->table->resolve(keys, begin, keyed_->states.data());
            }
            Produced produced;
            logic_->apply(batch, begin, keyed_ ? keyed_->states.data() : nullptr, produced);
            const std::size_t end = produced.resume_at.value_or(size);
            if (keyed_) keyed_->settle(keys, begin, end);
            setup_.ledger.add(Reject::Kind::bad, batch, produced.failures, setup_.name);
            const Batch cause = produced.clears ? batch.copy(row_range(end - 1, end)) : Batch();
            Batch out = derive(batch, std::exchange(begin, end), std::move(produced), how_);
            if (cause.size != 0) co_await clear(cause, out, next);
            co_await pass(out, next);
        }
    }

private:
    Keys keys_of(const Batch& batch) const {
        Keys keys = batch.keys->canonical();
        if (setup_.gets_broadcasts) return with_own_keys(keys, PackedRows::in(batch.values), setup_);
        // Words may point into a column that the logic takes, and vacant keys are looked for after that.
        if (keyed_->may_vacate && keys.are_words()) return detail::gather(keys, row_range(0, batch.size));
        return keys;
    }

    Task<> pass(Batch& batch, Next next) {
        if (keyed_ && batch.barrier() != 0) keyed_->step.saved.shared = logic_->save();
        if (keyed_) keyed_->step.pass(batch.marker);
        return next.push(batch);
    }

    /// Passes on the records of `out`, and then ends every key, as the children of one record.
    Task<> clear(const Batch& cause, Batch& out, Next next) {
        Batch before;
        before.set_records(std::move(out));
        before.frontier = cause.positions[0];
        co_await next.push(before);
        out.set_records({});  // NOLINT(bugprone-use-after-move): only its records were moved.

        for (state::Scan scan(keyed_->kind, std::nullopt, keyed_->table); scan.needs_page();) {
            co_await keyed_->step.room();
            co_await scan.next_page();
            if (scan.is_done()) continue;
            Keys keys(keyed_->kind.layout.word_keys);
            for (; !scan.is_done(); scan.advance()) keys.add(scan.key());
            Batch ended = end_keys(cause, keys, *scan.page());
            co_await next.push(ended);
        }
    }

    Batch end_keys(const Batch& cause, const Keys& keys, const state::Scan::Page& page) {
        Array<std::uint32_t> zeros(keys.size());
        std::ranges::fill(zeros, 0);
        Batch children = cause.copy(zeros);
        children.keys = keyed_->read_keys(keys);
        ByteRows tails;
        for (std::size_t row = 0; row < keys.size(); ++row) {
            tails.write(cause.positions.tail(0));
            write_child_number(tails.bytes(), state::group_of_bytes(page.keys[row], keys.are_words()));
            tails.push_back(page.keys[row]);
        }
        children.positions.tails = std::move(tails);
        children.frontier = just_after(children.positions[children.size - 1]);

        Produced produced;
        logic_->expire({keys, page.states.data()}, produced);
        for (const void* state : page.states) keyed_->kind.layout.type->discard(state, keyed_->step.pages);
        keyed_->table->erase(keys);
        if (!produced.values) produced.rows.emplace();
        return derive(children, 0, std::move(produced), {});
    }

    Setup setup_;
    std::unique_ptr<detail::Logic> logic_;
    Derivation how_;
    bool is_sink_;
    std::optional<KeyedState> keyed_;
};

}  // namespace
}  // namespace keyline::dataflow

namespace keyline::detail {

NodeId add_transform(Graph& graph, NodeId input, TransformSpec spec) {
    using namespace dataflow;
    const auto make = [spec](const Setup& setup) { return std::make_unique<Transform>(spec, nullptr, setup); };
    return add_node(graph, {.name = std::move(spec.name),
                            .inputs = {input},
                            .sets_keys = spec.sets_keys,
                            .make = make,
                            .expands = spec.expands});
}

NodeId add_keyed(Graph& graph, NodeId input, KeyedSpec spec) {
    using namespace dataflow;
    const bool delays = spec.step.delays || spec.step.expands;
    if (spec.ttl) {
        const auto make = [spec] { return make_expiring(spec.step.make(), spec.step.sets_keys, spec.read_keys); };
        const NodeId node = add_process(graph, input,
                                        {.name = spec.step.name,
                                         .make = make,
                                         .state = spec.state,
                                         .read_keys = spec.read_keys,
                                         .ttl = spec.ttl,
                                         .sets_keys = spec.step.sets_keys,
                                         .has_timers = false,
                                         .is_sink = spec.step.is_sink});
        graph.nodes[node].expands = spec.step.expands;
        graph.nodes[node].delays = delays;
        return node;
    }
    const auto make = [spec](const Setup& setup) { return std::make_unique<Transform>(spec.step, &spec, setup); };
    return add_node(graph, {.name = std::move(spec.step.name),
                            .inputs = {input},
                            .placement = Placement::by_key,
                            .sets_keys = spec.step.sets_keys,
                            .make = make,
                            .role = Role::step,
                            .definition = std::move(spec.state.definition),
                            .description = std::move(spec.state.description),
                            .expands = spec.step.expands,
                            .delays = delays});
}

}  // namespace keyline::detail
