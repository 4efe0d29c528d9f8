#include "dataflow/graph.hpp"
#include "state/keeper.hpp"

namespace keyline::dataflow {
namespace {

/// The state of a keyed step on one shard.
struct KeyedState {
    KeyedState(const detail::StateSpec& spec, const Setup& setup)
        : space(setup.keeper, true),
          kind{space, {spec.type, spec.word_keys}, setup.part->first_table},
          table(std::make_shared<state::HotTable>(kind, std::nullopt,
                                                  setup.part->saved && setup.keeper.storage().is_restored())) {}

    state::Space space;
    state::TableKind kind;
    std::shared_ptr<state::HotTable> table;
    Array<void*> states;
};

/// Runs a front end's logic on each batch. For a keyed step, it first finds the state of every row.
class Transform final : public Operator {
public:
    Transform(const detail::TransformSpec& spec, const detail::StateSpec* state, const Setup& setup)
        : setup_(setup), logic_(spec.make()), how_{spec.expands, setup.numbers_children}, is_sink_(spec.is_sink) {
        if (state != nullptr) keyed_.emplace(*state, setup);
    }

    Task<> process(Batch& batch, Next next) override {
        if (is_sink_) Counts::add(setup_.counts.records_out, batch.size);
        if (batch.size == 0) {
            pass_barrier(batch);
            co_await next.push(batch);
            co_return;
        }

        const Keys keys = keyed_ ? batch.keys->canonical() : Keys();
        const auto has_room = [this] { return keyed_->space.has_room(); };
        for (std::size_t begin = 0, size = batch.size; begin < size;) {
            if (keyed_) {
                co_await setup_.shard.until(has_room);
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
            pass_barrier(out);
            co_await next.push(out);
        }
    }

private:
    void pass_barrier(const Batch& batch) {
        if (!keyed_ || batch.barrier() == 0) return;
        keyed_->space.freeze(batch.barrier());
        if (setup_.shard.index() == 0) setup_.part->saved = "";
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
    return add_node(graph,
                    {.name = std::move(spec.name), .inputs = {input}, .sets_keys = spec.sets_keys, .make = make});
}

NodeId add_keyed(Graph& graph, NodeId input, KeyedSpec spec) {
    using namespace dataflow;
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
