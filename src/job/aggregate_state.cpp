#include "job/aggregate_state.hpp"

namespace keyline::job {
namespace {

using Word = std::int64_t;

Word* header(void* state) { return static_cast<Word*>(state); }

std::vector<std::size_t> variables_read(const expr::Aggregation& aggregation, const expr::Scope& scope) {
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < scope.size(); ++i) {
        const std::string& name = scope[i].name;
        if (find_record_variable(name) != nullptr && aggregation.result_uses().variables.contains(name)) {
            places.push_back(i);
        }
    }
    return places;
}

std::size_t size_of(const expr::Aggregation& aggregation, const expr::Scope& scope, bool is_running) {
    const std::size_t words = is_running ? 1 + variables_read(aggregation, scope).size() : 0;
    return std::max(words * sizeof(Word) + aggregation.state_size(), sizeof(Word));
}

}  // namespace

AggregateState::AggregateState(const expr::Aggregation& aggregation, expr::Scope result_scope, bool is_running)
    : StateType(size_of(aggregation, result_scope, is_running), alignof(Word), !aggregation.owns_memory()),
      aggregation_(aggregation),
      result_scope_(std::move(result_scope)),
      remembered_(is_running ? variables_read(aggregation, result_scope_) : std::vector<std::size_t>()),
      header_words_(is_running ? 1 + remembered_.size() : 0) {}

void AggregateState::encode(const void* state, Array<char>& out) const {
    for (const Word word : std::span(static_cast<const Word*>(state), header_words_)) stored::write_count(out, word);
    aggregation_.encode(body(state), out);
}

void AggregateState::decode(std::string_view bytes, void* state) const {
    for (Word& word : std::span(header(state), header_words_)) word = static_cast<Word>(stored::read_count(bytes));
    aggregation_.decode(bytes, body(state));
}

std::vector<std::string> AggregateState::remembered() const {
    std::vector<std::string> names;
    names.reserve(remembered_.size());
    for (const std::size_t place : remembered_) names.push_back(result_scope_[place].name);
    return names;
}

Array<void*> AggregateState::bodies(std::span<void* const> states) const {
    Array<void*> bodies(states.size());
    for (std::size_t i = 0; i < states.size(); ++i) bodies[i] = body(states[i]);
    return bodies;
}

row::VectorPtr AggregateState::add_running(const row::Vector& arguments, const Batch& records, void* const* states,
                                           detail::Pages& pages, bool undo, Failures& failures) const {
    const expr::Inputs groups = records.inputs(result_scope_, aggregation_.result_uses());
    row::VectorPtr results =
        aggregation_.add_running(arguments, bodies({states, records.size}).data(), &pages, groups, undo, failures);
    RowList rows = all_rows(records.size);
    remove_failed(rows, failures);
    for (const std::uint32_t row : rows) header(states[row])[0] = 1;
    for (std::size_t word = 0; word < remembered_.size(); ++word) {
        const auto values = groups.variables[remembered_[word]]->values<Word>();
        for (const std::uint32_t row : rows) header(states[row])[1 + word] = values[row];
    }
    return results;
}

Batch AggregateState::results(row::VectorPtr keys, void* const* states, std::span<const Micros> starts,
                              std::span<const Micros> ends, detail::Pages* pages, Failures& failures) const {
    Batch batch(keys->size());
    batch.key = std::move(keys);
    Array<Micros> last_instants;
    if (!ends.empty()) {
        batch.slots[window_start_slot] = numbers(row::Kind::timestamp, starts);
        batch.slots[window_end_slot] = numbers(row::Kind::timestamp, ends);
        for (const Micros end : ends) last_instants.push_back(end - 1);
    }
    batch.times = last_instants;
    expr::Inputs groups = batch.inputs(result_scope_, aggregation_.result_uses());
    batch.times = {};
    for (std::size_t word = 0; word < remembered_.size(); ++word) {
        auto values = std::make_shared<row::Vector>(result_scope_[remembered_[word]].type, batch.size);
        for (std::size_t i = 0; i < batch.size; ++i) values->values<Word>()[i] = header(states[i])[1 + word];
        groups.variables[remembered_[word]] = std::move(values);
    }
    batch.slots[value_slot] = aggregation_.results(bodies({states, batch.size}).data(), pages, groups, failures);
    return batch;
}

}  // namespace keyline::job
