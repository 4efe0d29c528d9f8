#pragma once

#include "format/message.hpp"

namespace keyline::format {

/// What stands for `debezium_unavailable` in an array of UUIDs: the one of version 3 that has it as its name.
inline constexpr std::string_view debezium_unavailable_uuid = "b68a35a7-17ad-35b3-af2a-ae46edb4545a";

/// Whether minified JSON is `debezium_unavailable`, as Debezium spells that for a column of any type.
bool is_unavailable(std::string_view json);

/// Decodes JSON in one of Debezium's dialects.
std::unique_ptr<MessageDecoder> debezium_json_decoder(const Options& options, const Schema& schema);

}  // namespace keyline::format
