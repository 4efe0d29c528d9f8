#pragma once

#include <keyline/detail/byte_rows.hpp>
#include <keyline/detail/check.hpp>
#include <keyline/detail/failure.hpp>
#include <keyline/error.hpp>

/// The names from `detail` that every layer uses.
namespace keyline {

using detail::Array;
using detail::Buffer;
using detail::ByteRows;
using detail::Failure;
using detail::Failures;
using detail::Rows;

}  // namespace keyline
