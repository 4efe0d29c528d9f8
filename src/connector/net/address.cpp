#include "connector/net/address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <linux/tcp.h>
#include <netdb.h>

#include <array>
#include <charconv>
#include <climits>
#include <cstring>

namespace keyline::connector::net {
namespace {

using Candidates = std::shared_ptr<addrinfo>;

Candidates look_up(const Address& address, const std::string& host) {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    const int code = getaddrinfo(host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
    if (code != 0) throw Error(fmt::format("cannot find the host of {}: {}", address.text(), gai_strerror(code)));
    return {found, freeaddrinfo};
}

runtime::Descriptor socket_for(const addrinfo& candidate) {
    return {socket(candidate.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "make a socket"};
}

void set_socket_option(int descriptor, int level, int option, int value) {
    setsockopt(descriptor, level, option, &value, sizeof value);
}

/// The kernel may give a socket the very port that it calls, if nobody listens there.
bool is_connected_to_itself(int descriptor) {
    std::array<sockaddr_storage, 2> ends{};
    socklen_t size = sizeof ends[0];
    getsockname(descriptor, reinterpret_cast<sockaddr*>(ends.data()), &size);
    getpeername(descriptor, reinterpret_cast<sockaddr*>(&ends[1]), &size);
    return std::memcmp(ends.data(), &ends[1], size) == 0;
}

/// Sends at once, and notices within about a minute that the peer of a quiet connection has vanished.
void tune_connection(int descriptor) {
    set_socket_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
    set_socket_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_socket_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, keep_alive_after.count());
    set_socket_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, 10);
    set_socket_option(descriptor, IPPROTO_TCP, TCP_KEEPCNT, 3);
}

}  // namespace

Address Address::parse(std::string_view text) {
    const std::size_t colon = text.rfind(':');
    std::string_view host = text.substr(0, colon);
    const std::string_view port = colon == std::string_view::npos ? "" : text.substr(colon + 1);
    const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
    if (is_bracketed) host = host.substr(1, host.size() - 2);
    Address address{std::string(host)};
    const auto [end, failure] = std::from_chars(port.data(), port.data() + port.size(), address.port);
    const bool is_host = !host.empty() && host.find_first_of(is_bracketed ? "[]/@ " : "[]/@ :") == std::string::npos;
    if (is_host && failure == std::errc() && end == port.data() + port.size()) return address;
    throw Error(
        "the address needs a host and a port up to 65535\n  help: write it as 127.0.0.1:8080, or as [::1]:8080");
}

std::string Address::text() const {
    return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

bool Address::is_loopback() const {
    in_addr four{};
    in6_addr six{};
    return host == "localhost" || (inet_pton(AF_INET, host.c_str(), &four) == 1 && ntohl(four.s_addr) >> 24 == 127) ||
           (inet_pton(AF_INET6, host.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

Candidates look_up(const Address& address) { return look_up(address, address.host); }

runtime::Descriptor listen_at(Address& address) {
    const Candidates found = look_up(address, address.host == "localhost" ? "127.0.0.1" : address.host);
    runtime::Descriptor listener = socket_for(*found);
    set_socket_option(listener.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    if (found->ai_family == AF_INET6) set_socket_option(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, 1);
    tune_connection(listener.get());  // Its connections inherit that.
    if (bind(listener.get(), found->ai_addr, found->ai_addrlen) != 0 || listen(listener.get(), INT_MAX) != 0)
        runtime::throw_system_error("listen at " + address.text());
    sockaddr_in6 bound{};  // The port is in the same place for IPv4.
    socklen_t size = sizeof bound;
    getsockname(listener.get(), reinterpret_cast<sockaddr*>(&bound), &size);
    address.port = ntohs(bound.sin6_port);
    return listener;
}

int start_connecting(int socket, const addrinfo& candidate) {
    return connect(socket, candidate.ai_addr, candidate.ai_addrlen) == 0 || errno == EINPROGRESS ? 0 : errno;
}

int finish_connecting(int socket) {
    int code = 0;
    socklen_t size = sizeof code;
    getsockopt(socket, SOL_SOCKET, SO_ERROR, &code, &size);
    tune_connection(socket);
    return code == 0 && is_connected_to_itself(socket) ? ECONNREFUSED : code;
}

runtime::Task<runtime::Descriptor> connect_to(runtime::Shard& shard, const Address& address) {
    Candidates found;
    const std::function<void()> find = [&] { found = look_up(address); };
    co_await shard.offload(find);
    int code = 0;
    for (const addrinfo* one = found.get(); one != nullptr; one = one->ai_next) {
        runtime::Descriptor connection = socket_for(*one);
        // The kernel would try a host that does not answer for two minutes, at ever longer intervals.
        set_socket_option(connection.get(), IPPROTO_TCP, TCP_SYNCNT, 2);
        code = start_connecting(connection.get(), *one);
        if (code != 0) continue;
        runtime::Transfer connected{.kind = runtime::Transfer::Kind::writable, .descriptor = connection.get()};
        co_await shard.perform(connected);
        code = connected.result < 0 ? static_cast<int>(-connected.result) : finish_connecting(connection.get());
        if (code == 0) co_return connection;
    }
    runtime::throw_system_error("connect to " + address.text(), code);
}

}  // namespace keyline::connector::net
