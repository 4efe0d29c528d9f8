#include "job/aggregate/state.hpp"

#include "base/bytes.hpp"

#include <algorithm>

namespace keyline::job {
namespace {

using Word = std::int64_t;

Word* header(void* state) { return static_cast<Word*>(state); }

/// The place in the scope of `$headers`, if it has to be kept. It is the only record variable that is no word.
std::optional<std::size_t> headers_kept(const expr::Aggregation& aggregation, const expr::Scope& scope,
                                        AggregateForm form) {
    if (form == AggregateForm::windowed || !aggregation.result_uses().variables.contains("headers")) return {};
    return std::ranges::find(scope, "headers", &expr::Variable::name) - scope.begin();
}

Bytes& bytes_after(const void* state, std::size_t words) {
    return *reinterpret_cast<Bytes*>(header(const_cast<void*>(state)) + words);
}

std::vector<std::size_t> variables_kept(const expr::Aggregation& aggregation, const expr::Scope& scope,
                                        AggregateForm form) {
    std::vector<std::size_t> places;
    for (std::size_t i = 0; form != AggregateForm::windowed && i < scope.size(); ++i) {
        const std::string& name = scope[i].name;
        if (name != "headers" && find_record_variable(name) != nullptr &&
            aggregation.result_uses().variables.contains(name)) {
            places.push_back(i);
        }
    }
    return places;
}

std::size_t offset_of_body(const expr::Aggregation& aggregation, const expr::Scope& scope, AggregateForm form) {
    if (form == AggregateForm::windowed) return 0;
    const std::size_t words = 1 + variables_kept(aggregation, scope, form).size();
    return words * sizeof(Word) + (headers_kept(aggregation, scope, form) ? sizeof(Bytes) : 0) +
           (form == AggregateForm::with_members ? sizeof(AggregateState::Members) : 0);
}

Array<Micros> last_instants(std::span<const Micros> ends) {
    Array<Micros> instants;
    for (const Micros end : ends) instants.push_back(end - 1);
    return instants;
}

}  // namespace

AggregateState::AggregateState(const expr::Aggregation& aggregation, expr::Scope result_scope, AggregateForm form)
    : StateType(std::max(offset_of_body(aggregation, result_scope, form) + aggregation.state_size(), sizeof(Word)),
                alignof(Word),
                !aggregation.owns_memory() && form != AggregateForm::with_members &&
                    !headers_kept(aggregation, result_scope, form)),
      aggregation_(aggregation),
      result_scope_(std::move(result_scope)),
      form_(form),
      remembered_(variables_kept(aggregation, result_scope_, form)),
      headers_(headers_kept(aggregation, result_scope_, form)),
      header_words_(form == AggregateForm::windowed ? 0 : 1 + remembered_.size()),
      body_offset_(offset_of_body(aggregation, result_scope_, form)) {}

void AggregateState::destroy(void* state) const {
    if (headers_) bytes_after(state, header_words_).release();
    if (has_members()) members(state).numbers.destroy();
    aggregation_.destroy(body(state));
}

void AggregateState::discard(const void* state, detail::Pages& pages) const {
    if (has_members()) members(state).numbers.discard(pages);
    aggregation_.discard(body(state), pages);
}

std::size_t AggregateState::heap_bytes(const void* state) const {
    return (headers_ ? bytes_after(state, header_words_).heap_bytes() : 0) +
           (has_members() ? members(state).numbers.heap_bytes() : 0) + aggregation_.heap_bytes(body(state));
}

void AggregateState::encode(const void* state, Array<char>& out) const {
    for (const Word word : std::span(static_cast<const Word*>(state), header_words_)) stored::write_count(out, word);
    if (headers_) stored::write_text(out, bytes_after(state, header_words_));
    if (has_members()) {
        stored::write_count(out, members(state).last_number);
        members(state).numbers.encode(out);
    }
    aggregation_.encode(body(state), out);
}

void AggregateState::decode(std::string_view bytes, void* state) const {
    for (Word& word : std::span(header(state), header_words_)) word = static_cast<Word>(stored::read_count(bytes));
    if (headers_) bytes_after(state, header_words_) = stored::read_text(bytes);
    if (has_members()) {
        members(state).last_number = stored::read_count(bytes);
        members(state).numbers.decode(bytes);
    }
    aggregation_.decode(bytes, body(state));
}

std::vector<std::string> AggregateState::remembered() const {
    std::vector<std::string> names;
    names.reserve(remembered_.size());
    for (const std::size_t place : remembered_) names.push_back(result_scope_[place].name);
    if (headers_) names.emplace_back("headers");
    return names;
}

Array<void*> AggregateState::bodies(std::span<void* const> states) const {
    Array<void*> bodies(states.size());
    for (std::size_t i = 0; i < states.size(); ++i) bodies[i] = body(states[i]);
    return bodies;
}

expr::Inputs AggregateState::groups(Batch records) const {
    Array<Micros> times;
    if (form_ == AggregateForm::running_in_window) {
        // The entries see what they would if the window were closing.
        records.key = records.key->children().front();
        if (records.slots[window_end_slot]) times = last_instants(records.slots[window_end_slot]->values<Micros>());
        records.times = times;
    }
    expr::Inputs groups = records.inputs(result_scope_, aggregation_.result_uses());
    groups.variables[1] = records.key;  // A guard may read it even if no entry does.
    return groups;
}

void AggregateState::remember(const expr::Inputs& groups, Rows rows, void* const* states) const {
    for (std::size_t word = 0; word < remembered_.size(); ++word) {
        const auto values = groups.variables[remembered_[word]]->values<Word>();
        for (const std::uint32_t row : rows) header(states[row])[1 + word] = values[row];
    }
    if (!headers_) return;
    const auto texts = groups.variables[*headers_]->values<std::string_view>();
    for (const std::uint32_t row : rows) bytes_after(states[row], header_words_) = texts[row];
}

row::VectorPtr AggregateState::add_running(const row::Vector& arguments, const Batch& records, void* const* states,
                                           detail::Pages& pages, bool undo, Failures& failures,
                                           const expr::Aggregation::Guard& guard) const {
    const expr::Inputs inputs = groups(records);
    row::VectorPtr results = aggregation_.add_running(arguments, bodies({states, records.size}).data(), &pages, inputs,
                                                      undo, failures, guard);
    RowList rows = all_rows(records.size);
    remove_failed(rows, failures);
    for (const std::uint32_t row : rows) tally(states[row]) = 1;
    remember(inputs, rows, states);
    return results;
}

expr::Move AggregateState::count(expr::Move move) const {
    using Kind = expr::Move::Kind;
    Word& records = tally(move.state);
    // Clearing also frees what exact sums have grown to.
    if (move.kind == Kind::leaves && records <= 1) move.kind = Kind::clears;
    records = move.kind == Kind::clears ? 0 : records + move.sign();
    move.state = body(move.state);
    return move;
}

row::VectorPtr AggregateState::remembered_headers(std::span<void* const> states) const {
    auto texts = std::make_shared<row::Vector>(row::Type(row::Kind::json), states.size());
    for (std::size_t row = 0; row < states.size(); ++row) {
        const std::string_view text = bytes_after(states[row], header_words_);
        texts->values<std::string_view>()[row] = texts->arena().copy(text);
        if (text.empty()) texts->set_null(row);
    }
    return texts;
}

Batch AggregateState::results(row::VectorPtr keys, void* const* states, std::span<const Micros> starts,
                              std::span<const Micros> ends, detail::Pages* pages, Failures& failures) const {
    Batch batch(keys->size());
    batch.key = std::move(keys);
    if (!ends.empty()) {
        batch.slots[window_start_slot] = numbers(row::Kind::timestamp, starts);
        batch.slots[window_end_slot] = numbers(row::Kind::timestamp, ends);
    }
    const Array<Micros> times = last_instants(ends);
    batch.times = times;
    expr::Inputs inputs = groups(batch);
    batch.times = {};
    for (std::size_t word = 0; word < remembered_.size(); ++word) {
        auto values = std::make_shared<row::Vector>(result_scope_[remembered_[word]].type, batch.size);
        for (std::size_t i = 0; i < batch.size; ++i) values->values<Word>()[i] = header(states[i])[1 + word];
        inputs.variables[remembered_[word]] = std::move(values);
    }
    if (headers_) inputs.variables[*headers_] = remembered_headers({states, batch.size});
    batch.slots[value_slot] = aggregation_.results(bodies({states, batch.size}).data(), pages, inputs, failures);
    return batch;
}

}  // namespace keyline::job
