#include "job/flow/formula.hpp"

#include "job/yaml/environment.hpp"
#include "job/yaml/traps.hpp"
#include "row/number_text.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

using row::Kind;
using row::VectorPtr;

/// Why a variable that exists elsewhere cannot be read here. Empty if that is not what is wrong.
std::string missing_variable_help(std::string_view culprit, const Shape& on) {
    if (!culprit.starts_with('$')) return {};
    const std::string name(culprit.substr(1));
    if (name == "key" && on.mixed_keys) return "the merged streams have keys of different types; add a `key_by`";
    const RecordVariable* const variable = find_record_variable(name);
    if (variable == nullptr) return {};
    if (!on.variables.contains(name)) return std::string(variable->origin);
    return on.table ? "a table's row is its key and its fields; read this in the `aggregate`, or after `updates`" : "";
}

bool widens_by_cast(const row::Type& from, const row::Type& to) {
    return to.kind() == Kind::decimal &&
           (from.kind() == Kind::integer || (from.kind() == Kind::decimal && from.scale() <= to.scale()));
}

}  // namespace

const std::string& expression_text(const YamlNode& node) {
    if (node.form == YamlNode::Form::empty) node.refuse("an expression is missing here");
    if (node.form != YamlNode::Form::scalar) {
        node.refuse(fmt::format("YAML reads this as a {}, but an expression belongs here",
                                node.form == YamlNode::Form::list ? "list" : "map"),
                    "for a list or a record, put the whole expression in quotes: \"[a, b]\" or \"{x: a, y: b}\"");
    }
    refuse_lost_quotes(node);
    return node.text;
}

void refuse_expression(const YamlNode& node, const expr::Mistake& mistake, const Shape& on) {
    const std::string_view text = node.text;
    std::string help = missing_variable_help(text.substr(std::min(mistake.begin, text.size()), mistake.size), on);
    if (help.empty()) help = mistake.help;
    if (node.quoted && node.written.find_first_of("'\"()$") == std::string::npos) {
        help += fmt::format("{}YAML removes the outer quotes, so for text write \"'{}'\"", help.empty() ? "" : "; ",
                            node.written);
    }
    node.refuse_part({mistake.begin, mistake.size}, mistake.what(), help);
}

void conceal(Failures& failures, const Document& document) {
    if (document.secrets.empty()) return;
    for (Failure& failure : failures) failure.reason = conceal(failure.reason, document.secrets);
}

Formula::Formula(const std::vector<const YamlNode*>& entries, bool is_record, const Shape& on, const expr::Scope& more)
    : scope_(on.scope()), is_record_(is_record) {
    scope_.insert(scope_.end(), more.begin(), more.end());
    Needs needs;
    for (const YamlNode* node : entries) {
        try {
            entries_.push_back({node, expr::Expression(expression_text(*node), scope_)});
        } catch (const expr::Mistake& mistake) {
            refuse_expression(*node, mistake, on);
        }
        needs.add(entries_.back().expression.uses());
    }
    uses_ = std::move(needs.uses);
    find_type();
}

Formula Formula::single(const YamlNode& node, const Shape& on, const expr::Scope& more) {
    return {{&node}, false, on, more};
}

Formula Formula::record(const std::vector<const YamlNode*>& entries, const Shape& on, const expr::Scope& more) {
    return {entries, true, on, more};
}

Formula Formula::of(const YamlNode& node, const Shape& on, const expr::Scope& more) {
    if (node.form != YamlNode::Form::map) return single(node, on, more);
    std::vector<const YamlNode*> entries;
    for (const YamlNode& entry : node.children) {
        if (entry.name.starts_with('$')) entry.refuse_name("a field's name cannot start with `$`");
        entries.push_back(&entry);
    }
    return record(entries, on, more);
}

void Formula::find_type() {
    std::vector<row::Field> fields;
    fields.reserve(entries_.size());
    for (const Entry& entry : entries_) fields.push_back({entry.node->name, entry.expression.type()});
    type_ = is_record_ ? row::Type::record(std::move(fields)) : fields.front().type;
}

bool Formula::can_fail() const {
    return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.expression.can_fail(); });
}

void Formula::convert(std::size_t index, const row::Type& type, std::string_view subject) {
    auto& [node, expression] = entries_[index];
    const row::Type given = expression.type();
    if (given == type) return;
    try {
        // A sum of decimals has a digit more than they have, so a running total would never fit its variable.
        expression = widens_by_cast(given, type)
                         ? expr::Expression(fmt::format("cast(({}\n) as {})", node->text, type.to_string()), scope_)
                         : expression.as(type);
    } catch (const expr::Mistake& mistake) {
        node->refuse(fmt::format("{} is {}, but this gives {}", subject, type.to_string(), given.to_string()),
                     mistake.help);
    }
    find_type();
}

VectorPtr Formula::evaluate(const Entry& entry, const expr::Inputs& inputs, Failures& failures) const {
    Failures own;
    VectorPtr values = entry.expression.evaluate(inputs, own);
    conceal(own, *entry.node->document);
    for (Failure& failure : own) {
        failure.reason =
            fmt::format("`{}: {}`: {}", entry.node->name, row::trimmed(entry.node->written), failure.reason);
    }
    add_failures(failures, std::move(own));
    return values;
}

VectorPtr Formula::evaluate(const expr::Inputs& inputs, Failures& failures) const {
    if (!is_record_) return evaluate(entries_.front(), inputs, failures);
    std::vector<VectorPtr> fields;
    fields.reserve(entries_.size());
    for (const Entry& entry : entries_) fields.push_back(evaluate(entry, inputs, failures));
    return row::make_record(type_, inputs.size, std::move(fields));
}

VectorPtr Formula::evaluate_row(const Batch& batch, Slot row, Failures& failures) const {
    expr::Inputs variables = inputs(batch);
    variables.variables.front() = batch.slots[row];
    Failures own;
    VectorPtr values = evaluate(variables, own);
    if (const VectorPtr& absent = batch.slots[row == before_slot ? was_absent_slot : is_absent_slot])
        excuse(own, *absent);
    add_failures(failures, std::move(own));
    return values;
}

}  // namespace keyline::job
