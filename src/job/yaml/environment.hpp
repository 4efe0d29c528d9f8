#pragma once

#include "job/yaml/document.hpp"

namespace keyline::job {

/// Sets a scalar's `text` from what is written, replacing `${VAR}` and `${VAR:-default}`. `$${` stands for `${`.
/// Adds what it took from the environment to `secrets`. Throws `Error` if a variable is not set.
void substitute(YamlNode& scalar, std::vector<Secret>& secrets);

/// Puts `${VAR}` back wherever a variable's value stands in a message.
std::string conceal(std::string_view message, const std::vector<Secret>& secrets);

/// A job file's text with stars for tokens, for Kafka's secret properties and for the logins in addresses, which may
/// share a line with a mistake.
std::string without_passwords(std::string text);

}  // namespace keyline::job
