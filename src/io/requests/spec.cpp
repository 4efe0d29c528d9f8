#include "io/requests/spec.hpp"

#include "connector/filter.hpp"
#include "dataflow/graph.hpp"
#include "io/requests/source.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::io::requests {
namespace {

void check_neighbours(const detail::Graph& graph, const Route& route) {
    for (detail::NodeId node = 0; node < graph.nodes.size(); ++node) {
        const Spec* const other = spec_of(graph, node);
        if (other == nullptr || !other->route || other->route->listener != route.listener) continue;
        if (other->route->path == route.path) {
            throw Error(fmt::format("source `{}` has this address too\n  help: give each source a path of its own",
                                    graph.nodes[node].name));
        }
        if (other->route->guard == route.guard) continue;
        throw Error(
            fmt::format("source `{}` listens on {} too, but differs in `token` or `open`\n"
                        "  help: give both the same, or give each a port of its own",
                        graph.nodes[node].name, route.listener.text()));
    }
}

}  // namespace

Route::Route(const SourceSpec& source) : guard{source.token, source.is_open} {
    if (source.addresses.size() > 1) throw Error("a source has one HTTP address; make one for each, and merge those");
    if (source.follows) throw Error("only files can be followed\n  help: remove `follow`");
    const std::string_view rest = std::string_view(source.addresses.front()).substr(std::string_view("http://").size());
    const std::size_t slash = std::min(rest.find('/'), rest.size());
    listener = connector::net::Address::parse(rest.substr(0, slash));
    path = slash == rest.size() ? "/" : rest.substr(slash);
    if (std::ranges::any_of(path, [](unsigned char c) { return c <= ' ' || c > '~' || c == '?' || c == '#'; })) {
        throw Error(
            "the path of an HTTP source has no query, and only visible ASCII\n"
            "  help: write it as clients send it, as in `http://127.0.0.1:8080/events`");
    }
    if (guard.suffices_for(listener)) return;
    throw Error(
        fmt::format("{} is not a loopback address, so anyone who can reach it could send records\n"
                    "  help: give the source a `token` for clients to send as `Authorization: Bearer TOKEN`, "
                    "or state `open: true`, or listen on 127.0.0.1",
                    listener.host));
}

detail::NodeId add_source(detail::Graph& graph, const SourceSpec& source, std::shared_ptr<detail::CallQueue> calls) {
    const auto spec = std::make_shared<Spec>(Spec{.source = source, .calls = std::move(calls)});
    if (!source.addresses.empty()) {
        check_neighbours(graph, spec->route.emplace(source));
        connector::transcoder_from(source.format.encoding);
        spec->formats.emplace(source);
    }
    const auto make = [spec](const dataflow::SourceSetup& setup) { return std::make_unique<Source>(spec, setup); };
    dataflow::LiveTime time = source.live_time();
    time.stamps_arrivals = false;  // The log has to have them.
    return spec->node = dataflow::add_node(graph, {.name = source.name,
                                                   .source = {.make = make,
                                                              .supply = dataflow::Supply::endless,
                                                              .is_fleeting = spec->route && !source.is_durable,
                                                              .live_time = time},
                                                   .connection = spec.get(),
                                                   .role = dataflow::Role::source,
                                                   .definition = std::string(source_definition)});
}

Spec* spec_of(const detail::Graph& graph, detail::NodeId node) {
    Spec* const* const spec = std::any_cast<Spec*>(&graph.nodes[node].connection);
    return spec == nullptr ? nullptr : *spec;
}

std::string position_of(std::string_view saved) {
    return fmt::format("{}, at offset {}", source_definition, Saved::decode(saved).offset);
}

}  // namespace keyline::io::requests
