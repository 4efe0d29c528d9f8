#include "job/views/state_view.hpp"

#include "dataflow/windows/session_state.hpp"
#include "job/flow/shape.hpp"
#include "job/flow/stored_row.hpp"
#include "job/views/held_view.hpp"
#include "job/yaml/environment.hpp"
#include "row/json_cast.hpp"
#include "row/json_text.hpp"
#include "row/key.hpp"
#include "state/states.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::job {
namespace {

using row::Kind;
using row::VectorPtr;

/// The text with the present environment's values, or nothing if one is not set.
std::optional<std::string> substituted(const std::string& written) {
    Document document{.source = written};
    YamlNode node{.document = &document, .form = YamlNode::Form::scalar, .written = written};
    try {
        substitute(node, document.secrets);
    } catch (const Error&) {
        return std::nullopt;
    }
    return node.text;
}

/// Whether its results see what a step gives them: no fields, the key, and record variables.
bool has_possible_scope(const Description& description) {
    Shape shape{.value = row::Type::record({}), .key = description.key};
    if (description.form == AggregateForm::running_in_window) {
        if (description.key.fields().empty()) return false;
        shape.key = description.key.fields().front().type;
    }
    for (const expr::Variable& variable : description.result_scope) {
        if (find_record_variable(variable.name) != nullptr) shape.variables.insert(variable.name);
    }
    return std::ranges::equal(description.result_scope, shape.scope(),
                              [](const auto& a, const auto& b) { return a.name == b.name && a.type == b.type; });
}

}  // namespace

StateView::StateView(std::string_view description, detail::Pages& pages) : pages_(pages) {
    if (description.empty()) return;
    description_ = Description::decode(description);
    if (description_->kind == Description::Kind::row) {
        type_ = stored_row::type();
    } else if (description_->is_aggregate()) {
        make_aggregate();
    }
}

void StateView::make_aggregate() {
    if (description_->record_scope.empty() || !has_possible_scope(*description_)) stored::throw_malformed();
    std::vector<expr::NamedText> entries = description_->entries;
    std::string variable_entries;
    for (auto& [name, text] : entries) {
        const std::optional<std::string> replaced = substituted(text);
        if (replaced != text)
            variable_entries += fmt::format("{}`{}: {}`", variable_entries.empty() ? "" : ", ", name, text);
        text = replaced.value_or(text);
    }
    if (fingerprint_of(entries) != description_->fingerprint) {
        warning_ = fmt::format(
            "the state is shown as base64, since values from the environment are not saved\n"
            "  help: set the variables in {} as they were for the job",
            variable_entries);
        return;
    }
    const expr::Aggregation aggregation(entries, description_->record_scope, description_->result_scope);
    const AggregateForm form = description_->form;
    const bool records_leave = form == AggregateForm::removable || form == AggregateForm::with_members;
    type_ = aggregate_ = std::make_shared<AggregateState>(records_leave ? aggregation.removable() : aggregation,
                                                          description_->result_scope, form);
}

std::vector<std::string> StateView::keys_for(const std::string& typed) const {
    const row::Type type = description_ ? description_->key : row::Type(Kind::bytes);
    std::vector<std::string> keys;
    for (const std::string& json : {row::json_string(typed), typed}) {
        Failures failures;
        const VectorPtr key =
            row::from_json(*lone_value<std::string_view>(Kind::string, json), type, row::Loss::refuse, failures);
        if (!failures.empty()) continue;
        Array<char> canonical;
        row::write_key(*key, 0, canonical);
        const auto meant = description_ ? stored::view(canonical) : key->values<std::string_view>().front();
        if (keys.empty() || keys.front() != meant) keys.emplace_back(meant);
    }
    return keys;
}

VectorPtr StateView::key_of(const io::StoredState::Entry& entry) const {
    return description_ ? row::read_keys(description_->key, {&entry.key, 1})
                        : lone_value<std::string_view>(Kind::bytes, entry.key);
}

VectorPtr StateView::row_of(const io::StoredState::Entry& entry, Failures& failures) const {
    const bool is_held = description_ && !type_ && !description_->is_aggregate();
    if (is_held) return show_held(*description_, entry.state, pages_);
    if (!type_) return lone_value<std::string_view>(Kind::bytes, entry.state);
    state::States place(*type_, 1);
    void* const state = place.add_initial();
    type_->decode(entry.state, state);
    if (!aggregate_) return stored_row::has_value(state) ? stored_row::load(description_->row, {&state, 1}) : nullptr;
    if (!aggregate_->has_row(state)) return nullptr;
    if (aggregate_->is_finished(state)) return lone_value<std::string_view>(Kind::string, "finished");
    const auto [start, end] = entry.window.value_or(std::pair<Micros, Micros>());
    const std::size_t bounds = entry.window ? 1 : 0;
    return aggregate_->results(key_of(entry), &state, {&start, bounds}, {&end, bounds}, &pages_, failures)
        .slots[value_slot];
}

void StateView::write(const io::StoredState::Entry& entry, Array<char>& out) const {
    has_sessions() ? write_sessions(entry, out) : write_line(entry, {}, out);
}

void StateView::write_sessions(const io::StoredState::Entry& entry, Array<char>& out) const {
    dataflow::for_each_session(entry.state, pages_, [&](const dataflow::Session& session, std::string_view state) {
        const std::pair window(session.start, session.last + description_->session_gap);
        write_line({entry.key, state, window},
                   session.is_stale ? "sessions have grown together, and are added up again when they close" : "", out);
    });
}

void StateView::write_line(const io::StoredState::Entry& entry, std::string_view error, Array<char>& out) const {
    Failures failures;
    if (!error.empty()) failures.push_back({0, std::string(error)});
    const VectorPtr row = error.empty() ? row_of(entry, failures) : row::all_null({}, 1);
    if (!row) return;
    const auto add = [&](std::string_view lead, const VectorPtr& value) {
        out.append(lead);
        row::JsonWriter(*value).write(0, out);
    };
    add(R"({"key":)", key_of(entry));
    if (entry.window) {
        add(R"(,"window_start":)", numbers(Kind::timestamp, {&entry.window->first, 1}));
        add(R"(,"window_end":)", numbers(Kind::timestamp, {&entry.window->second, 1}));
    }
    add(R"(,"state":)", row);
    if (!failures.empty()) add(R"(,"error":)", lone_value<std::string_view>(Kind::string, failures.front().reason));
    out.append(std::string_view("}\n"));
}

}  // namespace keyline::job
