#pragma once

#include "connector/net/address.hpp"
#include "io/requests/desk.hpp"
#include "io/text/lines.hpp"

#include <set>

namespace keyline::detail {
class CallQueue;
}

namespace keyline::io::requests {

/// `http://HOST:PORT/PATH`, and who may use it.
struct Route {
    /// Throws `Error` if the address is malformed, or open to others without a guard.
    explicit Route(const SourceSpec& source);

    connector::net::Address listener;
    std::string path;
    connector::net::Guard guard;
};

/// What a source of requests is. Its node's `connection` points to it, and reply sinks add to it.
struct Spec {
    SourceSpec source;
    /// Both are unset if it takes only calls.
    std::optional<Route> route;
    std::optional<TextFormats> formats;
    /// Set for a service. Its records are then a program's objects, with their requests as their keys.
    std::shared_ptr<detail::CallQueue> calls;

    detail::NodeId node = 0;
    Desk::Rules rules;
    std::set<detail::NodeId> watched;
};

inline constexpr std::string_view source_definition = "requests";
/// Where a `row::RowColumn` of values has their requests.
inline constexpr std::size_t request_vector = 4;

inline bool is_http(std::string_view address) { return address.starts_with("http://"); }

/// It listens if `source` has an address. Throws `Error` if that or the format is wrong, or another source is in the
/// way.
detail::NodeId add_source(detail::Graph& graph, const SourceSpec& source,
                          std::shared_ptr<detail::CallQueue> calls = nullptr);

/// Null unless the node is such a source.
Spec* spec_of(const detail::Graph& graph, detail::NodeId node);

/// Where a source is, for people, from what it saved.
std::string position_of(std::string_view saved);

}  // namespace keyline::io::requests
