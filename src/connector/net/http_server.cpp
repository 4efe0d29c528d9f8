#include "connector/net/http_server.hpp"

#include "base/diagnostic.hpp"
#include "row/json_writer.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <openssl/crypto.h>

namespace keyline::connector::net {
namespace {

/// A client with this many requests unanswered is not read from.
constexpr std::size_t most_pipelined = 256;

bool begins_in_any_case(std::string_view text, const char* start) {
    return absl::StartsWithIgnoreCase({text.data(), text.size()}, start);
}

bool bears_token(const Request& request, std::string_view token) {
    std::string_view given = request.header("authorization");
    if (!begins_in_any_case(given, "bearer ")) return false;
    given.remove_prefix(std::min(given.find_first_not_of(' ', sizeof "bearer"), given.size()));
    return given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

/// Any page that the user visits can have the browser send requests to loopback, also under a name of its own.
bool is_from_foreign_page(const Request& request) {
    const std::string_view origin = request.header("origin");
    if (origin.empty()) return false;
    const std::size_t scheme_end = origin.find("://");
    return scheme_end == std::string_view::npos || !names_loopback(origin.substr(scheme_end + 3));
}

}  // namespace

bool names_loopback(std::string_view authority) {
    const std::string host = absl::AsciiStrToLower(std::string(authority));
    try {
        return Address::parse(host.ends_with(']') || host.find(':') == std::string::npos ? host + ":80" : host)
            .is_loopback();
    } catch (const Error&) {
        return false;
    }
}

/// The requests and responses of one connection.
class HttpProtocol::Dialogue final : public Session {
public:
    Dialogue(HttpProtocol& protocol, Client& client) : protocol_(protocol), client_(client) {}
    Dialogue(const Dialogue&) = delete;
    Dialogue& operator=(const Dialogue&) = delete;
    ~Dialogue() override {
        for (std::uint32_t index = first_; index != none;) {
            Owed& owed = protocol_.owed_[index];
            owed.dialogue = nullptr;
            if (!owed.early.empty()) protocol_.remove_owed(index);
            index = owed.next;
        }
    }

    Wish advance() override {
        while (!has_had_last_ && count_ < most_pipelined) {
            switch (parser_.read(client_)) {
                case HttpParser::Progress::has_head: take_head(parser_.request()); break;
                case HttpParser::Progress::failed:
                    protocol_.refuse(owe(nullptr), parser_.status, parser_.reason);
                    break;
                case HttpParser::Progress::has_request:
                    if (!protocol_.has_room()) return Wish::room;
                    awaits_consent_ = false;
                    protocol_.handle(parser_.request(), owe(&parser_.request()));
                    parser_.next(client_);
                    break;
                case HttpParser::Progress::needs_input:
                    if (count_ == 0 && std::exchange(awaits_consent_, false))
                        client_.output().append(std::string_view("HTTP/1.1 100 Continue\r\n\r\n"));
                    if (client_.state() == Client::Input::open) return Wish::input;
                    has_had_last_ = true;
            }
        }
        return count_ == 0 ? Wish::close : Wish::output;
    }

    /// Where the response of this exchange has to be written.
    Array<char>& place_of(std::uint32_t index) {
        return index == first_ ? client_.output() : protocol_.owed_[index].early;
    }

    /// After a response has been written. Those that waited for it follow.
    void pass(std::uint32_t index) {
        if (index != first_) return;
        do {
            const Owed& owed = protocol_.owed_[first_];
            client_.output().append(owed.early);
            protocol_.remove_owed(std::exchange(first_, owed.next));
            --count_;
        } while (first_ != none && !protocol_.owed_[first_].early.empty());
    }

private:
    /// Refuses what it can before the body has been read.
    void take_head(const Request& request) {
        const Guard& guard = protocol_.guard_;
        if (!guard.token.empty() && protocol_.needs_token(request) && !bears_token(request, guard.token)) {
            protocol_.refuse(owe(&request, true), 401, "this needs the header `Authorization: Bearer TOKEN`",
                             "WWW-Authenticate: Bearer\r\n");
        } else if (guard.token.empty() && !guard.is_open && is_from_foreign_page(request)) {
            protocol_.refuse(owe(&request, true), 403, "a web page from elsewhere needs a token, or an open listener");
        }
        awaits_consent_ = !request.is_old_version && begins_in_any_case(request.header("expect"), "100-continue");
    }

    Exchange owe(const Request* request, bool is_last = false) {
        has_had_last_ = is_last || request == nullptr || !request->keeps_alive;
        const std::uint32_t index =
            protocol_.add_owed({.dialogue = this,
                                .is_head = request != nullptr && request->method() == "HEAD",
                                .is_last = has_had_last_,
                                .is_old_version = request != nullptr && request->is_old_version});
        (count_++ == 0 ? first_ : protocol_.owed_[last_].next) = index;
        last_ = index;
        return Exchange{index};
    }

    HttpProtocol& protocol_;
    Client& client_;
    HttpParser parser_;
    std::uint32_t first_ = none;
    std::uint32_t last_ = none;
    std::size_t count_ = 0;
    bool awaits_consent_ = false;
    bool has_had_last_ = false;
};

std::unique_ptr<Session> HttpProtocol::open(Client& client) { return std::make_unique<Dialogue>(*this, client); }

void HttpProtocol::respond(Exchange exchange, const Response& response) {
    const auto index = static_cast<std::uint32_t>(exchange);
    const Owed& owed = owed_[index];
    if (owed.dialogue == nullptr) return remove_owed(index);

    Array<char>& out = owed.dialogue->place_of(index);
    const auto write = [&out](auto... texts) { (out.append(std::string_view(texts)), ...); };
    const bool has_body = response.status != 204 && response.status != 304;
    write("HTTP/1.1 ", fmt::format_int(response.status).c_str(), " ", reason_phrase(response.status), "\r\n");
    if (has_body && !response.body.empty()) write("Content-Type: ", response.content_type, "\r\n");
    if (has_body) write("Content-Length: ", fmt::format_int(response.body.size()).c_str(), "\r\n");
    if (owed.is_last || owed.is_old_version) write("Connection: ", owed.is_last ? "close" : "keep-alive", "\r\n");
    write(response.headers, "\r\n", has_body && !owed.is_head ? response.body : "");
    owed.dialogue->pass(index);
}

void HttpProtocol::refuse(Exchange exchange, int status, std::string_view reason, std::string_view headers) {
    Array<char> body;
    body.append(std::string_view("{\"error\":"));
    row::write_json_string(as_utf8(reason), body);
    body.append(std::string_view("}\n"));
    respond(exchange, {.status = status, .body = stored::view(body), .headers = headers});
}

std::uint32_t HttpProtocol::add_owed(Owed owed) {
    if (unused_.empty()) {
        unused_.push_back(static_cast<std::uint32_t>(owed_.size()));
        owed_.emplace_back();
    }
    const std::uint32_t index = unused_.back();
    unused_.pop_back();
    owed_[index] = std::move(owed);
    return index;
}

void HttpProtocol::remove_owed(std::uint32_t index) {
    owed_[index].early = {};
    unused_.push_back(index);
}

}  // namespace keyline::connector::net
