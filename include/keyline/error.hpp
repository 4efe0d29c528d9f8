#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace keyline {

/// A job that cannot be built or cannot go on. `what()` names the place, the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The failure of a job that could not reach Kafka or a registry as it started, or whose transaction did not outlast an
/// outage. Running it again on the same state folder loses and repeats nothing.
class Outage : public Error {
public:
    using Error::Error;
};

/// What the future of a call throws in place of a response.
class CallError : public Error {
public:
    enum class Cause : std::uint8_t {
        dropped,    ///< The service gave nothing for the request.
        failed,     ///< A function threw for it.
        timed_out,  ///< After this and the next, the request may or may not have had its effect.
        stopped,
    };

    CallError(Cause cause, const std::string& message) : Error(message), cause_(cause) {}
    Cause cause() const noexcept { return cause_; }

private:
    Cause cause_;
};

}  // namespace keyline
