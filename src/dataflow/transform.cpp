#include "dataflow/expiring.hpp"
#include "dataflow/graph.hpp"
#include "dataflow/step_state.hpp"

namespace keyline::dataflow {
namespace {

/// The state of a keyed step on one shard.
struct KeyedState {
    KeyedState(const detail::StateSpec& spec, const Setup& setup)
        : step(setup, {SavedStep::Kind::keyed, spec.word_keys}),
          kind(step.main_kind({spec.type, spec.word_keys})),
          table(std::make_shared<state::HotTable>(kind, std::nullopt, step.is_restored())) {}

    StepState step;
    state::TableKind kind;
    std::shared_ptr<state::HotTable> table;
    Array<void*> states;
};

/// Runs a front end's logic on each batch. For a keyed step, it first finds the state of every row.
class Transform final : public Operator {
public:
    Transform(const detail::TransformSpec& spec, const detail::StateSpec* state, const Setup& setup)
        : setup_(setup), logic_(spec.make()), how_{spec.expands, setup.numbers_children}, is_sink_(spec.is_sink) {
        if (state != nullptr) logic_->bind(keyed_.emplace(*state, setup).step.pages);
    }

    const state::HotTable* table() const override { return keyed_ ? keyed_->table.get() : nullptr; }

    Task<> process(Batch& batch, Next next) override {
        if (is_sink_) Counts::add(setup_.counts.records_out, batch.size);
        if (batch.size == 0) {
            if (keyed_) keyed_->step.pass(batch.marker);
            co_await next.push(batch);
            co_return;
        }

        const Keys keys = keyed_ ? batch.keys->canonical() : Keys();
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
            if (keyed_) keyed_->table->measure({keyed_->states.data() + begin, end - begin});

            setup_.ledger.add(Reject::Kind::bad, batch, produced.failures, setup_.name);
            Batch out = derive(batch, std::exchange(begin, end), std::move(produced), how_);
            if (keyed_) keyed_->step.pass(out.marker);
            co_await next.push(out);
        }
    }

private:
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
    return add_node(graph,
                    {.name = std::move(spec.name), .inputs = {input}, .sets_keys = spec.sets_keys, .make = make});
}

NodeId add_keyed(Graph& graph, NodeId input, KeyedSpec spec) {
    using namespace dataflow;
    if (spec.ttl) {
        const auto make = [spec] { return make_expiring(spec.step.make(), spec.step.sets_keys, spec.read_keys); };
        return add_process(graph, input,
                           {.name = spec.step.name,
                            .make = make,
                            .state = spec.state,
                            .read_keys = spec.read_keys,
                            .ttl = spec.ttl,
                            .sets_keys = spec.step.sets_keys,
                            .has_timers = false,
                            .is_sink = spec.step.is_sink});
    }
    const auto make = [spec](const Setup& setup) { return std::make_unique<Transform>(spec.step, &spec.state, setup); };
    return add_node(graph, {.name = std::move(spec.step.name),
                            .inputs = {input},
                            .placement = Placement::by_key,
                            .sets_keys = spec.step.sets_keys,
                            .make = make,
                            .role = Role::step,
                            .definition = std::move(spec.state.definition),
                            .description = std::move(spec.state.description)});
}

}  // namespace keyline::detail
