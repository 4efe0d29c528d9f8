#pragma once

#include "connector/net/address.hpp"
#include "connector/text_chunks.hpp"

namespace keyline::connector::net {

/// A source of the lines that any number of clients send. `format` frames each connection as it would a file.
/// It binds at once, and throws `Error` if it cannot.
std::unique_ptr<dataflow::Source> make_line_listener(const Address& address,
                                                     std::shared_ptr<const format::Reader> format,
                                                     const dataflow::SourceSetup& setup,
                                                     std::unique_ptr<TextChunks> chunks);

}  // namespace keyline::connector::net
