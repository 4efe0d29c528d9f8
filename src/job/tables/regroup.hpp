#pragma once

#include "job/flow/step.hpp"

/// Gives a table's rows new keys. A change whose old and new row have different keys becomes a deletion and a creation.
namespace keyline::job {

/// Sets the key of a step's output, which starts as that of its input, a stream or a table. Throws `Error`.
void set_key_of(Shape& output, const StepSite& site, const Formula& key);

/// What it takes to compute `key` for the records or the changes of a flow, besides what `later` steps read.
Needs needs_for_key(const Shape& flow, const Formula& key, Needs later);

/// Replaces the old and new rows of a table's changes, and reports the new ones that fail.
using ChangeRows = std::function<void(Batch& batch, Failures& failures)>;

/// A new row that fails is set aside, and its old row still leaves its group. `change_rows` may be empty.
Flow add_regrouping(const Wiring& wiring, std::string name, const Shape& output, const Formula& key,
                    ChangeRows change_rows = {});

/// Throws `Error` if this is a regrouped table, which `reader` cannot take.
void refuse_regrouped(const Shape& input, const YamlNode& reader);

}  // namespace keyline::job
