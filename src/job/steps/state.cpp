#include "job/flow/key_chains.hpp"
#include "job/flow/step.hpp"
#include "job/flow/stored_row.hpp"
#include "job/verb.hpp"

#include <fmt/core.h>

#include <numeric>

namespace keyline::job {
namespace {

using row::VectorPtr;

/// The rows of a batch in rounds, of which the nth has the nth row of every key that has one.
struct Rounds {
    explicit Rounds(const KeyChains& chains) {
        const Rows state_of = chains.state_of();
        std::vector<std::uint32_t> taken(chains.states().size());
        RowList round_of(state_of.size());
        for (std::size_t row = 0; row < state_of.size(); ++row) {
            round_of[row] = taken[state_of[row]]++;
            if (round_of[row] + 1 == starts.size()) starts.push_back(0);
            ++starts[round_of[row] + 1];
        }
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        std::vector<std::uint32_t> next = starts;
        rows.resize(state_of.size());
        place_of.resize(state_of.size());
        for (std::uint32_t row = 0; row < state_of.size(); ++row) {
            place_of[row] = next[round_of[row]]++;
            rows[place_of[row]] = row;
        }
    }

    std::size_t count() const { return starts.size() - 1; }
    Rows operator[](std::size_t round) const {
        return Rows(rows).subspan(starts[round], starts[round + 1] - starts[round]);
    }

    std::vector<std::uint32_t> starts{0};
    RowList rows;
    RowList place_of;  // Of each row in `rows`.
};

class State final : public Step {
public:
    explicit State(const StepSite& site)
        : name_(site.name),
          where_(site.argument),
          input_(site.input),
          ttl_(site.ttl()),
          variables_(site.types.read(site.argument)),
          update_(read_update(site, variables_)),
          set_(Formula::of(*site.entries.find("set"), site.input, {{"old", variables_}, {"new", variables_}})) {
        site.need_stream();
        site.need_record();
        site.need_key();
        shape_ = site.input;
        shape_.key = shape_.key_type();
        shape_.value = with_fields(input_.value, set_.type().fields());
        for (const row::Field& field : set_.type().fields()) assigned_.insert(field.name);
        update_reads_ = Needs{update_.uses()}.part_of(input_.value);
        set_reads_ = Needs{set_.uses()}.part_of(input_.value);
    }

    Needs needs(const Needs& later) const override {
        Needs needs = later.without_fields(input_.value, assigned_).add(update_.uses()).add(set_.uses());
        needs.uses.variables.erase("old");
        needs.uses.variables.erase("new");
        needs.ordered = true;
        return needs;
    }

    Flow build(const Wiring& wiring) const override {
        warn_if_interleaved(wiring, input_, where_);
        auto logic = logic_of([this, outlet = Outlet(shape_, wiring.later), chains = KeyChains()](
                                  Records& in, std::size_t, void* const* states, Produced& out) mutable {
            Batch batch(in);
            chains.link({states, batch.size});
            const VectorPtr added = advance(batch, chains, out.failures);
            batch.slots[value_slot] = combine(outlet.type(), *batch.slots[value_slot], *added);
            outlet.emit(batch, out);
        });
        return {add_stateful(wiring.graph, with_keys(wiring.graph, wiring.input().node, input_, name_), name_,
                             std::move(logic), row_state("variables", variables_, shape_.key_type()), shape_.key_type(),
                             ttl_)};
    }

private:
    /// One entry for each variable, in their order.
    static Formula read_update(const StepSite& site, const row::Type& variables) {
        const YamlNode& update = *site.entries.find("update");
        const std::vector<std::string> names = site.argument.names();
        std::vector<const YamlNode*> entries;
        for (const YamlNode& entry : update.children) {
            if (variables.find(entry.name)) continue;
            entry.refuse_name(fmt::format("there is no variable `{}`", entry.name),
                              suggest(entry.name, names, "the variables are"));
        }
        for (const YamlNode& variable : site.argument.children) {
            entries.push_back(update.find(variable.name));
            if (entries.back() != nullptr) continue;
            variable.refuse_name(fmt::format("nothing updates `{}`, so it would always be null", variable.name),
                                 "give it an entry under `update`");
        }
        Formula formula = Formula::record(entries, site.input, {{"old", variables}});
        for (std::size_t i = 0; i < names.size(); ++i) {
            formula.convert(i, variables.fields()[i].type, fmt::format("the variable `{}`", names[i]));
        }
        return formula;
    }

    /// Gives the fields to set, and leaves each key's variables in its state.
    VectorPtr advance(const Batch& batch, KeyChains& chains, Failures& failures) const {
        const VectorPtr loaded = stored_row::load(variables_, chains.states());
        // Variables are null at first, but `$old` itself is not.
        const VectorPtr initial = row::make_record(variables_, loaded->size(), loaded->children());
        const auto finish = [&](const VectorPtr& updated) {
            const VectorPtr all = row::concatenate(std::array{initial, updated});
            const VectorPtr old = row::take(*all, chains.predecessors(failures));
            return evaluate_set(set_.inputs(batch), old, updated, failures);
        };
        // Failures are rare, so the batch is first tried as if no row had to be left out for one.
        VectorPtr updated = update_.uses().variables.contains("old")
                                ? update_in_rounds(batch, chains, initial, false, failures)
                                : update_.evaluate(batch, failures);
        VectorPtr added = finish(updated);
        if (!failures.empty()) {
            failures.clear();
            updated = update_in_rounds(batch, chains, initial, true, failures);
            added = finish(updated);
        }
        Array<char> bytes;
        for (std::size_t i = 0; i < initial->size(); ++i) {
            if (chains.latest()[i] < initial->size()) continue;
            stored_row::set(chains.states()[i], *updated, chains.latest()[i] - initial->size(), bytes);
        }
        return added;
    }

    VectorPtr evaluate_set(expr::Inputs inputs, const VectorPtr& old, const VectorPtr& updated,
                           Failures& failures) const {
        inputs.variables.end()[-2] = old;
        inputs.variables.back() = updated;
        return set_.evaluate(inputs, failures);
    }

    /// The variables after each row. With `undo`, a row for which either part fails leaves them as they were.
    VectorPtr update_in_rounds(const Batch& batch, const KeyChains& chains, const VectorPtr& initial, bool undo,
                               Failures& failures) const {
        expr::Inputs for_update = update_.inputs(batch);
        expr::Inputs for_set = set_.inputs(batch);
        for_update.variables.front() = project(batch.slots[value_slot], update_reads_);
        for_set.variables.front() = project(batch.slots[value_slot], set_reads_);
        const Rounds rounds(chains);
        std::vector<VectorPtr> results;
        results.reserve(rounds.count());
        RowList places = all_rows(initial->size());  // Of each key in the round before.
        RowList picks;
        Failures all_failed;
        for (std::size_t round = 0; round < rounds.count(); ++round) {
            const Rows rows = rounds[round];
            picks.clear();
            for (std::uint32_t i = 0; i < rows.size(); ++i) {
                picks.push_back(std::exchange(places[chains.state_of()[rows[i]]], i));
            }
            VectorPtr old = round == 0 ? initial : results.back();
            if (old->size() != picks.size() || !std::ranges::is_sorted(picks)) old = row::take(*old, picks);
            expr::Inputs inputs = for_update.take(rows);
            inputs.variables.back() = old;
            Failures failed;
            results.push_back(update_.evaluate(inputs, failed));
            if (undo) evaluate_set(for_set.take(rows), old, results.back(), failed);
            if (undo && !failed.empty()) results.back() = restored(results.back(), old, failed);
            for (Failure& failure : failed) all_failed.push_back({rows[failure.row], std::move(failure.reason)});
        }
        add_failures(failures, std::move(all_failed));
        return row::take(*row::concatenate(results), rounds.place_of);
    }

    static VectorPtr restored(const VectorPtr& updated, const VectorPtr& old, const Failures& failed) {
        RowList picks = all_rows(updated->size());
        for (const Failure& failure : failed) picks[failure.row] += updated->size();
        return row::take(*row::concatenate(std::array{updated, old}), picks);
    }

    std::string name_;
    const YamlNode& where_;
    Shape input_;
    std::optional<detail::TimeToLive> ttl_;
    row::Type variables_;
    Formula update_;
    Formula set_;
    row::Type update_reads_;
    row::Type set_reads_;
    std::set<std::string> assigned_;
};

constexpr Option state_options[] = {
    {"update", Holds::expressions, "each variable's new value, from the record and `$old`", required},
    {"set", Holds::expressions, "the fields to set, from the record, `$old` and `$new`", required},
    ttl_option,
    id_option,
};

}  // namespace

extern constexpr Verb state_verb{
    .argument = {"state", Holds::types, "the variables to keep for each key"},
    .options = state_options,
    .make = make_step<State>,
    .lesson =
        {
            .summary = "keeps variables for each key",
            .details = "They are null at first. For each record, `update` comes first and then `set`.",
            .source = bids::by_lot,
            .steps = "- state: {last: int}\n  update: {last: price}\n  set: {raise: price - $old.last}",
            .given = bids::three,
            .written = R"({"lot":"vase","price":10,"raise":null}
{"lot":"clock","price":3,"raise":null}
{"lot":"vase","price":12,"raise":2})",
        },
};

}  // namespace keyline::job
