#pragma once

#include <string_view>

/// What the words in a field's name suggest. They only ever choose among types that lose nothing.
namespace keyline::cli::init {

bool suggests_time(std::string_view name);
/// A time that is not when the record's event took place.
bool suggests_other_time(std::string_view name);
bool suggests_money(std::string_view name);
/// Digits that nobody adds up.
bool suggests_code(std::string_view name);

}  // namespace keyline::cli::init
