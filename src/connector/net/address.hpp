#pragma once

#include "runtime/descriptor.hpp"
#include "runtime/shard.hpp"

#include <string>
#include <string_view>

struct addrinfo;  // NOLINT(readability-identifier-naming): the system names it.

/// Sockets on the shards' reactors.
namespace keyline::connector::net {

/// A connection that has been quiet for this long is probed.
inline constexpr std::chrono::seconds keep_alive_after(30);

struct Address {
    /// Reads `HOST:PORT`, with an IPv6 host in brackets. Looks nothing up. Throws `Error`.
    static Address parse(std::string_view text);

    std::string text() const;
    /// By its spelling alone, since what a name stands for may change.
    bool is_loopback() const;

    std::string host;
    std::uint16_t port = 0;

    friend bool operator==(const Address&, const Address&) = default;
};

/// Who may use a listener.
struct Guard {
    bool suffices_for(const Address& address) const { return address.is_loopback() || is_open || !token.empty(); }

    /// Unless it is empty, what HTTP clients have to give as their bearer token.
    std::string token;
    /// Its user has said that anyone who can reach it may.
    bool is_open = false;

    friend bool operator==(const Guard&, const Guard&) = default;
};

/// The ways to reach it. It blocks unless the host is a number. Throws `Error`.
std::shared_ptr<addrinfo> look_up(const Address& address);

/// Binds that address and no other, and sets its port if that is 0. The socket does not block. Throws `Error`.
runtime::Descriptor listen_at(Address& address);

/// Tries each address of the host in turn. Throws `Error` if none answers.
runtime::Task<runtime::Descriptor> connect_to(runtime::Shard& shard, const Address& address);

/// The two halves of that for one address, before and after waiting for a socket that does not block to be writable.
/// They give 0 or an `errno`.
int start_connecting(int socket, const addrinfo& candidate);
int finish_connecting(int socket);

}  // namespace keyline::connector::net
