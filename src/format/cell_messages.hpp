#pragma once

#include "format/message.hpp"

namespace keyline::format {

/// Where each message lies in a chunk that was joined from them.
struct MessageLayout : Layout {
    Array<Span> records;
};

/// Reads messages with a decoder of cells that knows `MessageLayout`. `make` is given a schema of records, in which a
/// plain value is the field `value`.
MessageReader cell_message_reader(const Schema& schema, std::function<std::unique_ptr<Decoder>(const Schema&)> make);

}  // namespace keyline::format
