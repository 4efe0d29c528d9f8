#pragma once

#include "dataflow/operator.hpp"

namespace keyline::dataflow {

/// Goes before a stateful operator. Nothing is evicted during a batch, so while batches bring in more state than the
/// budget has room for, it passes them on in smaller portions.
std::unique_ptr<Operator> make_portions(const Setup& setup);

}  // namespace keyline::dataflow
