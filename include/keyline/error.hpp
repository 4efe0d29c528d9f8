#pragma once

#include <stdexcept>

namespace keyline {

/// A job that cannot be built or cannot go on. `what()` names the place, the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace keyline
