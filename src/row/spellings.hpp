#pragma once

#include "row/type.hpp"

/// What text that is not in its type's plain form may stand for. Readers use it only to explain, never to convert.
namespace keyline::row {

/// The date and timestamp types, among those with an everyday pattern, that read this text. Day-first ones come first.
std::vector<Type> time_types_for(std::string_view text);

/// Whether it is one of the counts that spreadsheets keep the days of recent decades in.
constexpr bool may_be_day_serial(double number) { return number >= 20'000 && number < 80'000; }

/// The cause and the remedy where text is a number as people and spreadsheets dress them. Empty for any other.
std::string help_for_dressed_number(std::string_view text);

}  // namespace keyline::row
