#include "support/front_end.hpp"

#include "connector/file_sink.hpp"
#include "dataflow/graph.hpp"
#include "io/endpoints.hpp"
#include "row/column.hpp"

#include <keyline/detail/collection.hpp>

#include <sstream>

namespace keyline::testing {
namespace {

using Kind = Step::Kind;
using KeyForm = Program::KeyForm;
using detail::Collection;
using detail::Event;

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

ColumnPtr read_keys(const Keys& keys, KeyForm form) {
    Array<Number> numbers;
    for (std::size_t row = 0; row < keys.size(); ++row) {
        Array<char> bytes;
        keys.write(row, bytes);
        std::string_view last = stored::view(bytes).substr(bytes.size() - sizeof(Number));
        numbers.push_back(ordered::read_word(last));
    }
    return std::make_unique<Numbers>(std::move(numbers), form);
}

Record record_at(const Records& in, std::size_t row) {
    return {Numbers::in(in.keys)[row], Numbers::in(in.values)[row], in.times.empty() ? 0 : in.times[row]};
}

void produce(std::span<const Record> records, KeyForm form, Produced& out) {
    Array<Number> keys;
    Array<Number> values;
    for (const Record& record : records) {
        keys.push_back(record.key);
        values.push_back(record.value);
        out.times.push_back(record.time);
    }
    out.keys = std::make_unique<Numbers>(std::move(keys), form);
    out.values = std::make_unique<Numbers>(std::move(values));
}

struct State {
    Number value;
    Collection values;
};

State& state_at(const void* state) { return *static_cast<State*>(const_cast<void*>(state)); }

class Type final : public StateType {
public:
    explicit Type(bool collects) : StateType(collects ? sizeof(State) : sizeof(Number), alignof(State), !collects) {}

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

void apply_stateless(const Step& step, KeyForm form, Records& in, std::size_t begin, Produced& out) {
    std::vector<Record> made;
    out.rows.emplace();
    for (auto row = static_cast<std::uint32_t>(begin); row < in.size && !out.resume_at; ++row) {
        try {
            for (const Record& record : step.apply(record_at(in, row))) {
                made.push_back(record);
                out.rows->push_back(row);
            }
        } catch (const std::runtime_error& error) {
            out.failures.push_back({row, error.what()});
        }
        if (step.kind == Kind::flat_map && made.size() >= 64) out.resume_at = row + 1;
    }
    if (step.kind == Kind::filter) return;
    produce(made, form, out);
    if (step.kind != Kind::rekey) out.keys = nullptr;
    out.times.clear();
}

class Running final : public detail::Logic {
    void apply(Records& in, std::size_t, void* const* states, Produced& out) override {
        Array<Number> values = Numbers::in(in.values);
        for (std::size_t row = 0; row < in.size; ++row) {
            Number& state = *static_cast<Number*>(states[row]);
            values[row] = state = mix(state, values[row]);
        }
        out.values = std::make_unique<Numbers>(std::move(values));
    }

    void expire(const detail::Groups& groups, Produced& out) override {
        Array<Number> values;
        for (std::size_t row = 0; row < groups.keys.size(); ++row)
            values.push_back(*static_cast<Number*>(groups.states[row]));
        out.values = std::make_unique<Numbers>(std::move(values));
    }
};

class Timers final : public detail::Process {
public:
    explicit Timers(const Step& step) : step_(step) {}
    void bind(detail::Pages& pages) override { pages_ = &pages; }

    void run(Records& in, detail::Events& events, Produced& out) override {
        Array<Number> values;
        out.rows.emplace();
        while (const Event* event = events.next()) {
            Collection& held = state_at(event->state).values;
            if (event->kind == Event::Kind::record) {
                const Record record = record_at(in, event->row);
                Array<char> key;
                ordered::write_word(key, record.value);
                held.put(*pages_, stored::view(key), std::string(record.value % 300, '-'));  // So that it needs pages.
                step_.cancels(record) ? events.cancel_timer(step_.timer_for(record))
                                      : events.set_timer(step_.timer_for(record));
                continue;
            }
            out.rows->push_back(event->number);
            values.push_back(event->kind == Event::Kind::expiry ? held.size() : fire(held, event->time, events));
        }
        out.values = std::make_unique<Numbers>(std::move(values));
    }

private:
    Number fire(Collection& held, Time due, detail::Events& events) {
        Number digest = due;
        for (Collection::Cursor entry(held, *pages_); !entry.is_done(); entry.advance()) {
            std::string_view key = entry.key();
            digest = mix(digest, ordered::read_word(key));
        }
        if (const auto first = held.first(*pages_)) held.erase(*pages_, first->key);
        if (digest % 5 == 0) events.erase();
        if (digest % 5 == 1) events.set_timer(due + step_.every);
        return digest;
    }

    const Step& step_;
    detail::Pages* pages_ = nullptr;
};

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

class Builder {
public:
    Builder(const Program& program, std::string folder)
        : program_(program), form_(program.key_form), folder_(std::move(folder)) {
        detail::NodeId node = program.reads_a_file ? read() : generate();
        if (program.max_delay >= 0) node = add_watermark(*graph, node, "input", program.max_delay);
        chain(program.steps, node);
    }

    std::shared_ptr<detail::Graph> graph = detail::make_graph("random");

private:
    detail::NodeId transform(detail::NodeId input, detail::TransformSpec spec, const Function::Body& body) {
        spec.make = [body] { return std::make_unique<Function>(body); };
        return add_transform(*graph, input, std::move(spec));
    }

    detail::NodeId generate() {
        const auto fill = [&input = program_.input, form = form_](std::uint64_t first, std::size_t count,
                                                                  Produced& out) {
            produce(std::span(input).subspan(first, count), form, out);
        };
        return add_generator(*graph, {program_.input.size(), sizeof(Record), [fill] { return fill; }});
    }

    detail::NodeId read() {
        const format::Options text{.type = "text"};
        const row::Type line = *format::fixed_schema(text);
        const detail::NodeId source = io::add_source(*graph, {"input", {folder_ + input_name}, text, {line, line}});
        return transform(source, {.sets_keys = true}, [form = form_](Records& in, std::size_t, Produced& out) {
            std::vector<Record> records;
            for (const std::string_view text :
                 row::RowColumn::in(in.values).vectors[0]->child(0).values<std::string_view>()) {
                Record& record = records.emplace_back();
                std::istringstream(std::string(text)) >> record.key >> record.value >> record.time;
            }
            produce(records, form, out);
        });
    }

    void write(const Step& step, detail::NodeId input) {
        const detail::NodeId encoded = transform(input, {}, [](Records& in, std::size_t, Produced& out) {
            auto lines = std::make_unique<dataflow::TextColumn>();
            for (std::size_t row = 0; row < in.size; ++row) lines->text.push_back(line_of(record_at(in, row)));
            out.values = std::move(lines);
        });
        dataflow::add_sink(*graph, encoded, sink_name(step), "",
                           [path = folder_ + sink_name(step)](const dataflow::SinkSetup& setup) {
                               return connector::make_file_sink({path}, setup);
                           });
    }

    detail::NodeId chain(const std::vector<Step>& steps, detail::NodeId node) {
        for (const Step& step : steps) node = link(step, node);
        return node;
    }

    detail::NodeId link(const Step& step, detail::NodeId input) {
        const std::string name = std::to_string(step.number);
        const KeyForm form = form_;
        const detail::StateSpec state{std::make_shared<Type>(step.kind == Kind::timers), form == KeyForm::word};
        const auto ttl = step.size == 0 ? std::nullopt : std::optional(detail::TimeToLive{step.size});
        const auto keys = [form](const Keys& canonical) { return read_keys(canonical, form); };
        std::vector<detail::NodeId> ends;
        switch (step.kind) {
            case Kind::gather: return add_gather(*graph, input);
            case Kind::sink: write(step, input); return input;
            case Kind::running:
                return add_keyed(*graph, input, {{name, [] { return std::make_unique<Running>(); }}, state, ttl, keys});
            case Kind::timers:
                return add_process(*graph, input,
                                   {name, [&step] { return std::make_unique<Timers>(step); }, state, keys, ttl});
            case Kind::window:
                return add_window(*graph, input,
                                  {name,
                                   {step.size, step.every},
                                   [&step, form] { return std::make_unique<Totals>(step.merges, form); },
                                   state,
                                   step.merges});
            case Kind::fork:
                for (const auto& branch : step.branches) ends.push_back(chain(branch, input));
                return add_merge(*graph, ends);
            default:
                return transform(
                    input,
                    {.name = name, .sets_keys = step.kind == Kind::rekey, .expands = step.kind == Kind::flat_map},
                    [&step, form](Records& in, std::size_t begin, Produced& out) {
                        apply_stateless(step, form, in, begin, out);
                    });
        }
    }

    const Program& program_;
    KeyForm form_;
    std::string folder_;
};

std::string field_of(const std::string& line, const std::string& name) {
    const std::size_t begin = line.find("\"" + name + "\":\"") + name.size() + 4;
    return line.substr(begin, line.find('"', begin) - begin);
}

}  // namespace

std::string input_text(const Program& program) {
    std::string text;
    for (const Record& record : program.input) text += line_of(record);
    return text;
}

std::shared_ptr<detail::Graph> build_graph(const Program& program, const std::string& folder) {
    return Builder(program, folder).graph;
}

Outputs read_outputs(const Outputs& expected,
                     const std::function<std::optional<std::string>(const std::string&)>& read) {
    Outputs outputs;
    for (const auto& [name, text] : expected) outputs[name] = name == "rejects" ? "" : read(name).value_or("missing");
    std::map<std::string, std::size_t> refused;
    std::istringstream lines(read(rejects_name).value_or(""));
    for (std::string line; std::getline(lines, line);) ++refused[field_of(line, "kind") + " " + field_of(line, "step")];
    for (const auto& [what, count] : refused) outputs["rejects"] += what + " " + std::to_string(count) + "\n";
    return outputs;
}

}  // namespace keyline::testing
