#pragma once

#include "runtime/descriptor.hpp"
#include "runtime/reactor.hpp"

#include <string_view>

namespace keyline::connector::net {

/// One connection of a sink, and what the kernel knows of its other end.
struct PeerLink {
    /// Of the bytes that it has been given, these many have not been acknowledged. It knows that after a reset too.
    std::uint64_t unacknowledged() const;
    /// Gives the `errno` that it has broken with, or 0.
    int take_error() const;
    /// How much the peer's machine may have acknowledged that its program has not read. That grows with the windows
    /// that it is seen to offer, so ask every MiB or so.
    std::uint64_t most_unread();

    runtime::Descriptor socket;
    std::string_view header_left;
    runtime::Transfer readable{.kind = runtime::Transfer::Kind::readable, .descriptor = socket.get(), .done = true};
    runtime::Transfer writable{.kind = runtime::Transfer::Kind::writable, .descriptor = socket.get(), .done = true};
    bool is_full = false;
    int failure = 0;
    std::uint64_t widest_window = 0;
    /// How much it has acknowledged, and since when it has been owed more.
    std::uint64_t progress = 0;
    std::optional<runtime::Duration> progress_at;
    /// When the peer said that it sends no more. It may have gone, or may still be reading.
    std::optional<runtime::Duration> peer_ended_at;
    /// What had been sent by then, if all of that was acknowledged.
    std::optional<std::uint64_t> sent_before_end;
    std::optional<runtime::Duration> ended_at;
};

}  // namespace keyline::connector::net
