#pragma once

#include "job/yaml/document.hpp"

/// The ways in which YAML changes what somebody wrote without a word. Each is refused with the right spelling.
namespace keyline::job {

/// Within `{...}` or `[...]`, a comma ends a value even inside its parentheses or quotes.
void refuse_split_values(const YamlNode& flow_collection);

void refuse_repeated_entries(const YamlNode& map);

/// What word processors and web pages leave in text: a no-break space where YAML needs a plain one; and in a scalar,
/// curly quotes around it, or bytes that are not UTF-8.
void refuse_odd_spaces(const Document& document);
void refuse_typography(const YamlNode& scalar);

/// `'bid'` loses its quotes, and would read the field `bid`.
void refuse_lost_quotes(const YamlNode& expression);

/// The text as a YAML scalar that keeps it whole.
std::string yaml_quoted(std::string_view text);

}  // namespace keyline::job
