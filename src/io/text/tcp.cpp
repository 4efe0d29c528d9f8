#include "io/text/tcp.hpp"

#include "connector/net/line_listener.hpp"
#include "connector/net/line_sender.hpp"
#include "dataflow/graph.hpp"
#include "io/text/chunks.hpp"

#include <fmt/core.h>

namespace keyline::io {
namespace {

void need_lines(const format::Options& format, const Wrapping& wrapping) {
    if (has_lines(format, wrapping)) return;
    throw Error(fmt::format("a TCP connection carries lines, and the format {} has none\n  help: use json, csv or text",
                            format.type));
}

}  // namespace

connector::net::Address tcp_address(std::string_view address) {
    if (address.ends_with('/')) address.remove_suffix(1);
    return connector::net::Address::parse(address.substr(std::min(address.size(), std::string_view("tcp://").size())));
}

detail::NodeId add_tcp_source(detail::Graph& graph, const SourceSpec& spec) {
    if (spec.addresses.size() > 1)
        throw Error("a source listens at one address; make a source for each, and merge those");
    const connector::net::Address address = tcp_address(spec.addresses.front());
    if (!connector::net::Guard{.is_open = spec.is_open}.suffices_for(address)) {
        throw Error(
            fmt::format("{} is not a loopback address, so anyone who can reach it could send records\n"
                        "  help: listen at 127.0.0.1, or say that this is meant with `open: true`",
                        address.host));
    }
    need_lines(spec.format, spec.wrapping);
    if (!spec.format.encoding.empty()) throw Error("lines over TCP are in UTF-8\n  help: remove `encoding`");
    const auto make = [spec, address, formats = TextFormats(spec)](const dataflow::SourceSetup& setup) {
        return connector::net::make_line_listener(address, formats.reader, setup,
                                                  make_text_chunks(spec, formats, setup.shards.size()));
    };
    return dataflow::add_node(graph, {.name = spec.name,
                                      .source = {.make = make,
                                                 .supply = dataflow::Supply::endless,
                                                 .is_fleeting = true,
                                                 .live_time = spec.live_time()},
                                      .role = dataflow::Role::source,
                                      .definition = std::string(tcp_definition)});
}

detail::NodeId add_tcp_sink(detail::Graph& graph, detail::NodeId encoded, const SinkSpec& spec,
                            const std::string& definition, std::string header) {
    need_lines(spec.format, spec.wrapping);
    const auto make = [address = tcp_address(spec.address),
                       header = std::move(header)](const dataflow::SinkSetup& setup) {
        return connector::net::make_line_sender(address, header, setup);
    };
    return dataflow::add_sink(graph, encoded, spec.name, fmt::format("{}, as {}", tcp_definition, definition), make);
}

}  // namespace keyline::io
