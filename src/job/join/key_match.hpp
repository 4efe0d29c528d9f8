#pragma once

#include "expr/expression.hpp"
#include "job/yaml/document.hpp"

/// Keys of the two sides of a join, which need not be of one type.
namespace keyline::job {

/// A type with the form and the names of `own` that also holds the keys of `other`. Records correspond by name if they
/// have the same names, and else by place; one of a single field corresponds to a bare value. Throws `Error` at
/// `where`, with `help`, if SQL would not compare the two.
row::Type shared_key_type(const row::Type& own, const row::Type& other, const YamlNode& where, const std::string& help);

/// Turns keys into the equal keys of another type. Any thread may use it.
class KeyConversion {
public:
    /// The types have a `shared_key_type`.
    KeyConversion(const row::Type& from, row::Type to);

    bool changes() const { return changes_; }
    /// A value that has no equal is null.
    row::VectorPtr operator()(const row::VectorPtr& keys) const;

private:
    row::Type to_;
    bool changes_;
    std::optional<expr::Expression> cast_;  // Between values that are not records.
    std::vector<KeyConversion> parts_;      // One for each field of a record, on either side.
    std::vector<std::size_t> places_;       // Which field of the keys each part reads. Empty if they have none.
};

/// One for each key: `matches_nothing` if it is null or has a null field.
Array<std::uint8_t> match_tags(const row::Vector& keys);

}  // namespace keyline::job
