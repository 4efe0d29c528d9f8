#pragma once

#include "format/registry.hpp"

namespace keyline::io {

/// A client for the schema registry at an `http://` or `https://` address, which may hold `USER:PASSWORD@`. It asks
/// nothing yet, and never shows the login. Throws `Error` if that is no such address.
std::shared_ptr<format::Registry> registry_at(const std::string& url);

}  // namespace keyline::io
