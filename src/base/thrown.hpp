#pragma once

#include <keyline/error.hpp>

#include <exception>

namespace keyline {

/// Stops the job. It is no `std::exception`, so that nothing takes it for a bad record: code that catches all has to
/// throw this on.
struct StoreFailure {
    std::string message;
};

/// What a caller is told of the exception that is being handled.
Error thrown_error();

}  // namespace keyline
