#pragma once

#include "connector/net/address.hpp"
#include "connector/net/http_parser.hpp"

namespace keyline::connector::net {

struct Response {
    int status = 200;
    std::string_view body;
    std::string_view content_type = "application/json";
    /// Further lines, each with its CRLF. They must hold no text of a user's.
    std::string_view headers;
};

/// Whether a host with an optional port, as in a `Host` header, is loopback by its spelling.
bool names_loopback(std::string_view authority);

/// A request that is owed its response. It belongs to the protocol that gave it.
enum class Exchange : std::uint32_t {};

/// HTTP/1.1 on one shard, for a `Server`: keep-alive, chunked bodies, and pipelining with responses in order. It
/// answers what is malformed, too large or not allowed by the guard itself. Derive from it, and override any hooks of
/// `Protocol`.
class HttpProtocol : public Protocol {
public:
    explicit HttpProtocol(Guard guard) : guard_(std::move(guard)) {}

    /// Called only while `has_room`. The request lasts for the call. Each exchange has to get exactly one `respond`,
    /// now or later, even if its client has gone.
    virtual void handle(const Request& request, Exchange exchange) = 0;
    /// False for what has no data, such as a page that asks its user for the token.
    virtual bool needs_token(const Request& /*request*/) const { return true; }
    /// Any coroutine of this shard may call it.
    void respond(Exchange exchange, const Response& response);
    /// With `{"error": REASON}`.
    void refuse(Exchange exchange, int status, std::string_view reason, std::string_view headers = {});

    std::unique_ptr<Session> open(Client& client) final;

private:
    class Dialogue;
    static constexpr std::uint32_t none = UINT32_MAX;

    /// The exchanges of a connection are a list, in the order of their requests.
    struct Owed {
        Dialogue* dialogue = nullptr;  // Null once the client has gone.
        std::uint32_t next = none;
        bool is_head = false;
        bool is_last = false;
        bool is_old_version = false;
        Array<char> early;  // Its response, if that came before its turn.
    };

    std::uint32_t add_owed(Owed owed);
    void remove_owed(std::uint32_t index);

    Guard guard_;
    std::vector<Owed> owed_;
    std::vector<std::uint32_t> unused_;
};

}  // namespace keyline::connector::net
