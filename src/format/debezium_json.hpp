#pragma once

#include "format/message.hpp"

namespace keyline::format {

/// Decodes JSON in one of Debezium's dialects.
std::unique_ptr<MessageDecoder> debezium_json_decoder(const Options& options, const Schema& schema);

}  // namespace keyline::format
