#pragma once

#include "job/flow/batch.hpp"
#include "job/yaml/document.hpp"

namespace keyline::job {

/// The text of a node that stands where an expression belongs. Throws `Error` if YAML made something else of it.
const std::string& expression_text(const YamlNode& node);

/// Throws the mistake as an `Error` that points into the job file. `on` is what the expression was checked against.
[[noreturn]] void refuse_expression(const YamlNode& node, const expr::Mistake& mistake, const Shape& on);

/// Puts the variables' names in place of their values in the reasons, which may quote an expression.
void conceal(Failures& failures, const Document& document);

/// One expression of the job file, or a record of several, checked against the records of a flow.
/// Any thread may evaluate it.
class Formula {
public:
    struct Entry {
        const YamlNode* node;
        expr::Expression expression;
    };

    /// These throw `Error`. `more` are variables of the step's own, which come last in the scope.
    static Formula single(const YamlNode& node, const Shape& on, const expr::Scope& more = {});
    static Formula record(const std::vector<const YamlNode*>& entries, const Shape& on, const expr::Scope& more = {});
    /// A record if the node is a map.
    static Formula of(const YamlNode& node, const Shape& on, const expr::Scope& more = {});

    const row::Type& type() const { return type_; }
    const expr::Uses& uses() const { return uses_; }
    const std::vector<Entry>& entries() const { return entries_; }
    bool can_fail() const;

    /// Makes entry `index` give `type`, which must hold its values, or be a decimal with no fewer decimals.
    /// Throws `Error`, which says that `subject` has that type.
    void convert(std::size_t index, const row::Type& type, std::string_view subject);

    expr::Inputs inputs(const Batch& batch) const { return batch.inputs(scope_, uses_); }
    /// Adds to `failures` the rows that fail and have not failed before.
    row::VectorPtr evaluate(const expr::Inputs& inputs, Failures& failures) const;
    row::VectorPtr evaluate(const Batch& batch, Failures& failures) const { return evaluate(inputs(batch), failures); }

    /// The same for the value or the old row of a table's changes. A row that is absent cannot fail.
    row::VectorPtr evaluate_row(const Batch& batch, Slot row, Failures& failures) const;

private:
    Formula(const std::vector<const YamlNode*>& entries, bool is_record, const Shape& on, const expr::Scope& more);
    void find_type();
    row::VectorPtr evaluate(const Entry& entry, const expr::Inputs& inputs, Failures& failures) const;

    expr::Scope scope_;
    std::vector<Entry> entries_;
    bool is_record_;
    row::Type type_;
    expr::Uses uses_;
};

}  // namespace keyline::job
