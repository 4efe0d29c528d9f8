#pragma once

#include "connector/net/protocol.hpp"

#include <string_view>

namespace keyline::connector::net {

inline constexpr std::size_t most_body_bytes = 64 << 20;
inline constexpr std::size_t most_head_bytes = 32 << 10;

/// An HTTP request. Its views lie in the client's input.
class Request {
public:
    struct Header {
        std::string_view name;
        std::string_view value;
    };

    std::string_view method() const { return view(method_); }
    /// As it was sent: the path and any query, not decoded.
    std::string_view target() const { return view(target_); }
    std::string_view path() const { return target().substr(0, target().find('?')); }
    /// Whole, also if it came in chunks.
    std::string_view body() const { return view(body_); }

    std::size_t header_count() const { return headers_.size() / 2; }
    Header header(std::size_t index) const { return {view(headers_[2 * index]), view(headers_[2 * index + 1])}; }
    /// The first with this name in any case, or nothing.
    std::string_view header(std::string_view name) const;

    bool keeps_alive = true;
    bool is_old_version = false;  // HTTP/1.0.

private:
    friend class HttpParser;

    struct Part {
        std::uint32_t begin = 0;
        std::uint32_t size = 0;
    };

    std::string_view view(Part part) const { return {start_ + part.begin, part.size}; }

    const char* start_ = nullptr;
    Part method_;
    Part target_;
    Part body_;
    Array<Part> headers_;
};

/// Reads one client's requests, one after another.
class HttpParser {
public:
    enum class Progress : std::uint8_t { needs_input, has_head, has_request, failed };

    HttpParser();
    HttpParser(const HttpParser&) = delete;
    HttpParser& operator=(const HttpParser&) = delete;
    ~HttpParser();

    /// Reads on. It gives `has_head` once for each request, and then `has_request` until `next` is called.
    Progress read(Client& client);
    /// After `has_head` or `has_request`, until the input changes.
    const Request& request() const { return request_; }
    /// Drops the request from the input.
    void next(Client& client);

    // After `failed`.
    int status = 0;
    std::string reason;

private:
    class Events;

    Request request_;
    std::size_t parsed_ = 0;
    std::unique_ptr<std::optional<Events>> events_;
};

/// Such as "Not Found".
const char* reason_phrase(int status);

}  // namespace keyline::connector::net
