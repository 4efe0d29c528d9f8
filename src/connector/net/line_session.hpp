#pragma once

#include "connector/net/protocol.hpp"
#include "format/format.hpp"

namespace keyline::connector::net {

/// Where the sessions of one shard put what they have framed.
class LineTaker {
public:
    /// Whole records of one client. Its views are good only during the call.
    struct Lines {
        std::string_view peer;
        std::string_view text;
        std::uint64_t first = 0;
        std::uint64_t count = 0;
        std::shared_ptr<const format::Layout> layout;
        /// Unless it is empty, why the text is no record.
        std::string_view fault;
    };

    virtual ~LineTaker() = default;

    virtual bool has_room() const = 0;
    /// About how many bytes it would like at once.
    virtual std::size_t portion() const = 0;
    virtual void take(const Lines& lines) = 0;
};

/// Cuts what one client sends into records. Whatever cannot be one is handed over with its fault, and the rest of the
/// connection is read on.
std::unique_ptr<Session> make_line_session(Client& client, const format::Reader& format, LineTaker& taker);

}  // namespace keyline::connector::net
