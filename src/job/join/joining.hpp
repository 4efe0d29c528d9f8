#pragma once

#include "job/flow/packing.hpp"
#include "job/join/key_match.hpp"

/// What lookups and joins share. "Own" are the step's records, and "other" what its argument names.
namespace keyline::job {

/// The records with the other side's value in the field `as`.
class AddedField {
public:
    /// Throws `Error`.
    explicit AddedField(const StepSite& site);

    const row::Type& type() const { return type_; }
    /// What is read of the own side, given what is read of the result.
    Needs own_needs(const Needs& later) const { return later.without_fields(own_, {field_.name}); }

    /// The results' part `wanted`, from own values that have their fields of it, and the other side's packed ones.
    row::VectorPtr combine(const row::Type& wanted, const row::Vector& own, ByteRows others) const;
    row::VectorPtr combine(const row::Type& wanted, const row::Vector& own, const row::VectorPtr& others) const;

private:
    row::Type own_;
    row::Field field_;
    row::Type type_;
};

/// The step's `on`, which gives for each record the key to find in the other side, or else the record's own key.
class ForeignKey {
public:
    /// Throws `Error`.
    explicit ForeignKey(const StepSite& site);

    /// Whether it is just the record's key.
    bool is_own_key() const { return !on_ && !conversion_.changes(); }
    expr::Uses uses() const { return on_ ? on_->uses() : expr::Uses(); }
    /// For a state that depends on it.
    std::string definition() const;
    /// Of the type of the other side's keys.
    row::VectorPtr evaluate(const Batch& batch, Failures& failures) const;

private:
    std::optional<Formula> on_;
    KeyConversion conversion_;
};

/// The type in which a join compares both sides' keys, and which its results' keys have. Throws `Error`.
row::Type join_key_type(const StepSite& site, detail::JoinType type);

/// The step's `type`.
detail::JoinType join_type(const StepSite& site);

/// What a join's results have from both sides.
Shape joined_shape(const StepSite& site, row::Type value, row::Type key);

/// What an operator that keeps a table's rows reads of it. `later` is what rides through.
Needs table_needs(const Needs& later);

/// Adds the step that gives an operator a table's changes as {row}.
detail::NodeId add_table_rows(detail::Graph& graph, detail::NodeId table, const std::string& name,
                              const KeyConversion& conversion, const Needs& later);

/// The two forms of the step `join`. They throw `Error`.
std::unique_ptr<Step> make_stream_join(const StepSite& site);
std::unique_ptr<Step> make_table_join(const StepSite& site);

}  // namespace keyline::job
