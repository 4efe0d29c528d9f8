#pragma once

#include "base/names.hpp"
#include "dataflow/building.hpp"
#include "support/program.hpp"

#include <keyline/detail/collection.hpp>

#include <functional>

// The least front end: keys and values are numbers.
namespace keyline::testing {

using KeyForm = Program::KeyForm;

/// Keys or values.
class Numbers final : public Column {
public:
    explicit Numbers(Array<Number> numbers, KeyForm form = KeyForm::word) : numbers(std::move(numbers)), form_(form) {}
    static const Array<Number>& in(const ColumnPtr& column) { return static_cast<const Numbers&>(*column).numbers; }

    ColumnPtr copy(Rows rows) const override { return std::make_unique<Numbers>(detail::gather(numbers, rows), form_); }
    void append(std::span<Column* const> others) override {
        for (const Column* other : others) numbers.append(static_cast<const Numbers*>(other)->numbers);
    }
    Keys canonical() const override {
        Keys keys(form_ == KeyForm::word);
        if (form_ == KeyForm::word) keys.borrow(numbers);
        for (std::size_t row = 0; form_ != KeyForm::word && row < numbers.size(); ++row) {
            if (form_ == KeyForm::long_text) keys.bytes().write("a long start that all keys share");
            ordered::write_word(keys.bytes().bytes(), numbers[row]);
            keys.bytes().end_row();
        }
        return keys;
    }

    Array<Number> numbers;

private:
    KeyForm form_;
};

inline ColumnPtr read_keys(const Keys& keys, KeyForm form) {
    Array<Number> numbers;
    for (std::size_t row = 0; row < keys.size(); ++row) {
        Array<char> bytes;
        keys.write(row, bytes);
        std::string_view last = stored::view(bytes).substr(bytes.size() - sizeof(Number));
        numbers.push_back(ordered::read_word(last));
    }
    return std::make_unique<Numbers>(std::move(numbers), form);
}

inline Record record_at(const Records& in, std::size_t row) {
    return {in.keys ? Numbers::in(in.keys)[row] : 0, Numbers::in(in.values)[row], in.times.empty() ? 0 : in.times[row]};
}

struct State {
    Number value;
    detail::Collection values;
};

inline State& state_at(const void* state) { return *static_cast<State*>(const_cast<void*>(state)); }

class NumberType final : public StateType {
public:
    explicit NumberType(bool collects)
        : StateType(collects ? sizeof(State) : sizeof(Number), alignof(State), !collects) {}

    void init(void* place) const override { std::memset(place, 0, size); }
    void destroy(void* state) const override {
        if (!plain) state_at(state).values.destroy();
    }
    void discard(const void* state, detail::Pages& pages) const override {
        if (!plain) state_at(state).values.discard(pages);
    }
    std::size_t heap_bytes(const void* state) const override { return plain ? 0 : state_at(state).values.heap_bytes(); }
    void encode(const void* state, Array<char>& out) const override {
        stored::write_fixed(out, *static_cast<const Number*>(state));
        if (!plain) state_at(state).values.encode(out);
    }
    void decode(std::string_view bytes, void* state) const override {
        *static_cast<Number*>(state) = stored::read_fixed<Number>(bytes);
        if (!plain) state_at(state).values.decode(bytes);
    }
};

class Function final : public detail::Logic {
public:
    using Body = std::function<void(Records&, std::size_t begin, Produced&)>;
    explicit Function(Body body) : body_(std::move(body)) {}
    void apply(Records& in, std::size_t begin, void* const*, Produced& out) override { body_(in, begin, out); }

private:
    Body body_;
};

inline detail::NodeId add_function(detail::Graph& graph, detail::NodeId input,
                                   const std::function<void(Records&, Produced&)>& body) {
    const auto make = [body] {
        return std::make_unique<Function>([body](Records& in, std::size_t, Produced& out) { body(in, out); });
    };
    return add_transform(graph, input, {.make = make});
}

class Totals final : public detail::Aggregator {
public:
    Totals(bool sums, KeyForm form) : sums_(sums), form_(form) {}

    void add(const Records& in, Rows rows, void* const* states, Failures&) override {
        for (std::size_t i = 0; i < rows.size(); ++i) {
            Number& state = *static_cast<Number*>(states[i]);
            state = sums_ ? state + Numbers::in(in.values)[rows[i]] : mix(state, Numbers::in(in.values)[rows[i]]);
        }
    }
    void merge(std::span<void* const> into, const void* const* from) override {
        KEYLINE_CHECK(sums_);
        for (std::size_t i = 0; i < into.size(); ++i)
            *static_cast<Number*>(into[i]) += *static_cast<const Number*>(from[i]);
    }
    void results(const detail::Groups& groups, Produced& out) override {
        Array<Number> values;
        for (std::size_t row = 0; row < groups.keys.size(); ++row)
            values.push_back(*static_cast<Number*>(groups.states[row]));
        out.values = std::make_unique<Numbers>(std::move(values));
        out.keys = read_keys(groups.keys, form_);
    }

private:
    bool sums_;
    KeyForm form_;
};

}  // namespace keyline::testing
