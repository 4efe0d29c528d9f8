#pragma once

#include "connector/net/address.hpp"
#include "dataflow/sink.hpp"

namespace keyline::connector::net {

/// A sink that connects to an address, and again whenever the connection breaks. Each connection starts with `header`.
///
/// A peer says nothing of what it has read, and what its machine has acknowledged may still lie in its buffers. So the
/// sink keeps as much as those could hold, and sends that again after a break. What has not been acknowledged at a
/// barrier goes into the checkpoint, which therefore need not wait for the peer.
std::unique_ptr<dataflow::Sink> make_line_sender(const Address& address, std::string header,
                                                 const dataflow::SinkSetup& setup);

}  // namespace keyline::connector::net
