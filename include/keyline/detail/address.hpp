#pragma once

#include <keyline/format.hpp>
#include <keyline/live.hpp>
#include <keyline/topic.hpp>

#include <concepts>
#include <utility>

// The arguments of `read` and `write`, whichever way they were given.
namespace keyline::detail {

/// A `Topic`, a `Live`, or any address alone.
struct Address : Topic {
    Address(Topic topic) : Topic(std::move(topic)), is_typed(true) {}
    Address(const Live& live)
        : Topic{.address = live.address, .idle = live.idle},
          follow(live.follow),
          open(live.open),
          token(live.token),
          durable(live.durable) {}
    template <std::convertible_to<std::string> Text>
    Address(const Text& text) : Topic{text} {}

    bool is_typed = false;
    bool follow = false;
    bool open = false;
    std::string token;
    bool durable = true;
};

/// Either way of giving formats, and a table's envelope.
struct Spelling {
    Spelling(Format format, std::optional<Envelope> envelope = {}) : values(std::move(format)), envelope(envelope) {}
    Spelling(const Formats& formats, std::optional<Envelope> envelope = {})
        : values(formats.value_format),
          keys(formats.key_format),
          key_separator(formats.key_separator),
          envelope(envelope) {}

    Format values;
    std::optional<Format> keys;
    std::string key_separator;
    std::optional<Envelope> envelope;
};

}  // namespace keyline::detail
