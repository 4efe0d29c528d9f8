#pragma once

#include "connector/net/address.hpp"
#include "io/endpoints.hpp"

/// Lines over TCP. All of these throw `Error` if the address or the format is wrong.
namespace keyline::io {

/// What the definition of such a source or sink starts with.
inline constexpr std::string_view tcp_definition = "lines over TCP";

inline bool is_tcp(std::string_view address) { return address.starts_with("tcp://"); }
connector::net::Address tcp_address(std::string_view address);

detail::NodeId add_tcp_source(detail::Graph& graph, const SourceSpec& spec);
/// The values of `encoded` are the bytes to send.
detail::NodeId add_tcp_sink(detail::Graph& graph, detail::NodeId encoded, const SinkSpec& spec,
                            const std::string& definition, std::string header);

}  // namespace keyline::io
