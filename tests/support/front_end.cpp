#include "support/front_end.hpp"

#include "connector/file_sink.hpp"
#include "dataflow/graph.hpp"
#include "io/endpoints.hpp"
#include "row/column.hpp"
#include "support/numbers.hpp"
#include "support/packed_steps.hpp"

#include <keyline/await.hpp>
#include <keyline/detail/embedding.hpp>

#include <sstream>

namespace keyline::testing {
namespace {

using Kind = Step::Kind;
using detail::Collection;
using detail::Event;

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

class Withholding final : public detail::Process {
public:
    explicit Withholding(const Step& step) : step_(step) {}

    void run(Records& in, detail::Events& events, Produced& out) override {
        Array<Number> values;
        out.rows.emplace();
        while (const Event* event = events.next()) {
            Number& sum = *static_cast<Number*>(event->state);
            if (event->kind == Event::Kind::record) {
                sum += record_at(in, event->row).value;
                events.set_clock_timer(events.now() + static_cast<Time>(sum % 3) * step_.every);
                continue;
            }
            if (sum % 2 == 0) events.erase();
            out.rows->push_back(event->number);
            values.push_back(std::exchange(sum, 0));
        }
        out.values = std::make_unique<Numbers>(std::move(values));
    }

private:
    const Step& step_;
};

class SleepyCalls final : public detail::AsyncCalls {
public:
    SleepyCalls(const Step& step, const Records& in) : step_(step), in_(in), results_(in.size) {}

    Task<> call(std::size_t row, detail::Failures& failures) override {
        const Record record = record_at(in_, row);
        const Duration nap(record.value % 200);
        if (record.value % 8 == 0) co_await sleep_for(nap);
        try {
            results_[row] = step_.apply(record).front().value;
        } catch (const std::runtime_error& error) {
            failures.push_back({static_cast<std::uint32_t>(row), error.what()});
        }
    }

    void results(std::size_t begin, std::size_t end, Produced& out) override {
        Array<Number> values;
        out.rows.emplace();
        for (auto row = static_cast<std::uint32_t>(begin); row < end; ++row) {
            if (!results_[row]) continue;
            out.rows->push_back(row);
            values.push_back(*results_[row]);
        }
        out.values = std::make_unique<Numbers>(std::move(values));
    }

private:
    const Step& step_;
    const Records& in_;
    std::vector<std::optional<Number>> results_;
};

class Sleepy final : public detail::AsyncLogic {
public:
    explicit Sleepy(const Step& step) : step_(step) {}
    std::unique_ptr<detail::AsyncCalls> calls_for(Records& in) override {
        return std::make_unique<SleepyCalls>(step_, in);
    }

private:
    const Step& step_;
};

class Builder {
public:
    Builder(const Program& program, std::string folder) : form_(program.key_form), folder_(std::move(folder)) {
        detail::NodeId node = program.reads_a_file ? read() : add_records(*graph, program.input, form_);
        if (program.max_delay >= 0) node = add_watermark(*graph, node, "input", program.max_delay);
        chain(program.steps, node);
    }

    std::shared_ptr<detail::Graph> graph = detail::make_graph("random");

private:
    detail::NodeId transform(detail::NodeId input, detail::TransformSpec spec, const Function::Body& body) {
        spec.make = [body] { return std::make_unique<Function>(body); };
        return add_transform(*graph, input, std::move(spec));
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

    detail::NodeId chain(const std::vector<Step>& steps, detail::NodeId node) {
        for (const Step& step : steps) node = link(step, node);
        return node;
    }

    detail::NodeId link(const Step& step, detail::NodeId input) {
        const std::string name = std::to_string(step.number);
        const KeyForm form = form_;
        const detail::StateSpec state{std::make_shared<NumberType>(step.kind == Kind::timers), form == KeyForm::word};
        using Clock = detail::TimeToLive::Clock;
        const Clock clock = step.kind == Kind::by_clock ? Clock::wall : Clock::watermark;
        const auto ttl = step.size == 0 ? std::nullopt : std::optional(detail::TimeToLive{step.size, clock});
        const auto keys = [form](const Keys& canonical) { return read_keys(canonical, form); };
        std::vector<detail::NodeId> ends;
        switch (step.kind) {
            case Kind::gather: return add_gather(*graph, input);
            case Kind::sink: add_lines(*graph, input, sink_name(step), folder_); return input;
            case Kind::sorted_sink:
                add_lines(*graph, add_packed_step(*graph, step, {input}, form), sink_name(step), folder_);
                return input;
            case Kind::async:
                return add_async(*graph, input,
                                 {name, [&step] { return std::make_unique<Sleepy>(step); }, false, step.count});
            case Kind::by_clock:
                return add_process(*graph, input,
                                   {.name = name,
                                    .make = [&step] { return std::make_unique<Withholding>(step); },
                                    .state = state,
                                    .read_keys = keys,
                                    .ttl = ttl,
                                    .has_clock_timers = true});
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
            case Kind::latest:
            case Kind::session:
            case Kind::trailing:
            case Kind::counting: return add_packed_step(*graph, step, {input}, form);
            case Kind::join:
            case Kind::lookup:
            case Kind::as_of:
            case Kind::table_join:
            case Kind::foreign_key_join:
                for (const auto& branch : step.branches) ends.push_back(chain(branch, input));
                return add_packed_step(*graph, step, ends, form);
            default:
                return transform(
                    input,
                    {.name = name, .sets_keys = step.kind == Kind::rekey, .expands = step.kind == Kind::flat_map},
                    [&step, form](Records& in, std::size_t begin, Produced& out) {
                        apply_stateless(step, form, in, begin, out);
                    });
        }
    }

    KeyForm form_;
    std::string folder_;
};

std::string field_of(const std::string& line, const std::string& name) {
    const std::size_t begin = line.find("\"" + name + "\":\"") + name.size() + 4;
    return line.substr(begin, line.find('"', begin) - begin);
}

}  // namespace

detail::NodeId add_records(detail::Graph& graph, const std::vector<Record>& records, KeyForm form) {
    const auto fill = [&records, form](std::uint64_t first, std::size_t count, Produced& out) {
        produce(std::span(records).subspan(first, count), form, out);
    };
    return add_generator(graph, {records.size(), sizeof(Record), [fill] { return fill; }});
}

void add_lines(detail::Graph& graph, detail::NodeId input, const std::string& name, const std::string& folder) {
    const detail::NodeId encoded = add_function(graph, input, [](Records& in, Produced& out) {
        auto lines = std::make_unique<dataflow::TextColumn>();
        for (std::size_t row = 0; row < in.size; ++row) lines->text.push_back(line_of(record_at(in, row)));
        out.values = std::move(lines);
    });
    dataflow::add_sink(graph, encoded, name, "", [path = folder + name](const dataflow::SinkSetup& setup) {
        return connector::make_file_sink({path}, setup);
    });
}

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
