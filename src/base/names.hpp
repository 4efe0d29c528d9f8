#pragma once

#include "base/gather.hpp"

#include <keyline/detail/check.hpp>
#include <keyline/detail/logic.hpp>
#include <keyline/detail/ordered_bytes.hpp>
#include <keyline/detail/packed_rows.hpp>
#include <keyline/detail/state_type.hpp>
#include <keyline/detail/stored_bytes.hpp>
#include <keyline/error.hpp>

/// The names from `detail` that every layer uses.
namespace keyline {

namespace ordered = detail::ordered;
namespace stored = detail::stored;

using detail::Array;
using detail::batch_rows;
using detail::Buffer;
using detail::ByteRows;
using detail::Column;
using detail::ColumnPtr;
using detail::end_of_time;
using detail::Failure;
using detail::Failures;
using detail::Keys;
using detail::Micros;
using detail::PackedRows;
using detail::Produced;
using detail::Records;
using detail::Rows;
using detail::start_of_time;
using detail::StateType;

/// The least multiple of `unit` that is not less than `size`.
constexpr std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace keyline
