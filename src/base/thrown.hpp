#pragma once

#include <keyline/error.hpp>

#include <exception>

namespace keyline {

/// What a caller is told of the exception that is being handled.
Error thrown_error();

}  // namespace keyline
