#include <keyline/detail/stored_bytes.hpp>
#include <keyline/error.hpp>

namespace keyline::detail::stored {

void throw_malformed() { throw Error("stored state does not have the form that its type gives it"); }

}  // namespace keyline::detail::stored
