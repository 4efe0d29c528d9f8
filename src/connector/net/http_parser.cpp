#include "connector/net/http_parser.hpp"

// Its assertions fail on valid input, such as an empty chunked body whose last line end comes in two pieces.
#define BOOST_DISABLE_ASSERTS
#include <absl/strings/match.h>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include <cstring>

namespace keyline::connector::net {

namespace http = boost::beast::http;

std::string_view Request::header(std::string_view name) const {
    for (std::size_t index = 0; index < header_count(); ++index) {
        const Header one = header(index);
        if (one.name.size() == name.size() &&
            absl::EqualsIgnoreCase({one.name.data(), name.size()}, {name.data(), name.size()}))
            return one.value;
    }
    return {};
}

/// Notes where the parts of one request lie, and joins the chunks of its body in place.
class HttpParser::Events final : public http::basic_parser<true> {
public:
    explicit Events(Request& request) : request_(request) {
        body_limit(most_body_bytes);
        header_limit(most_head_bytes);
        request.headers_.clear();
        request.body_ = {};
    }

    std::span<char> input;

private:
    using Failure = boost::beast::error_code;
    using Text = boost::beast::string_view;

    Request::Part part_of(Text text) const {
        if (text.empty()) return {};
        return {static_cast<std::uint32_t>(text.data() - input.data()), static_cast<std::uint32_t>(text.size())};
    }

    void on_request_impl(http::verb, Text method, Text target, int version, Failure&) override {
        request_.method_ = part_of(method);
        request_.target_ = part_of(target);
        request_.is_old_version = version < 11;
    }

    void on_field_impl(http::field field, Text name, Text value, Failure& failure) override {
        if (is_header_done()) return;  // A trailer.
        // A value that is folded over lines is given as a copy. Where a body ends must not be open to two readings.
        const bool is_folded = !value.empty() && (std::less{}(value.data(), input.data()) ||
                                                  std::greater{}(value.data(), input.data() + input.size()));
        if (is_folded) failure = http::error::bad_obs_fold;
        if (field == http::field::transfer_encoding && !boost::beast::iequals(value, "chunked"))
            failure = http::error::bad_transfer_encoding;
        if (failure) return;
        request_.headers_.push_back(part_of(name));
        request_.headers_.push_back(part_of(value));
    }

    std::size_t on_body_impl(Text piece, Failure&) override {
        Request::Part& body = request_.body_;
        if (body.size == 0) body.begin = part_of(piece).begin;
        char* const end = input.data() + body.begin + body.size;
        if (end != piece.data()) std::memmove(end, piece.data(), piece.size());
        body.size += piece.size();
        return piece.size();
    }

    std::size_t on_chunk_body_impl(std::uint64_t, Text piece, Failure& failure) override {
        return on_body_impl(piece, failure);
    }

    void on_response_impl(int, Text, int, Failure&) override {}
    // NOLINTNEXTLINE(modernize-use-override): only later releases of Boost have it, and give trailers to it instead.
    void on_trailer_field_impl(http::field, Text, Text, Failure&) {}
    void on_header_impl(Failure&) override {}
    void on_body_init_impl(const boost::optional<std::uint64_t>&, Failure&) override {}
    void on_chunk_header_impl(std::uint64_t, Text, Failure&) override {}
    void on_finish_impl(Failure&) override {}

    Request& request_;
};

HttpParser::HttpParser() : events_(std::make_unique<std::optional<Events>>(std::in_place, request_)) {}

HttpParser::~HttpParser() = default;

HttpParser::Progress HttpParser::read(Client& client) {
    Events& events = **events_;
    while (parsed_ == 0 && !client.input().empty() && (client.input()[0] == '\r' || client.input()[0] == '\n'))
        client.drop(1);
    events.input = client.input();
    request_.start_ = events.input.data();

    boost::beast::error_code failure;
    while (!events.is_done() && !failure && parsed_ < events.input.size()) {
        const bool had_head = events.is_header_done();
        parsed_ += events.put(boost::asio::buffer(&events.input[parsed_], events.input.size() - parsed_), failure);
        // Beast counts only what it is given in one call.
        if (!had_head && parsed_ > most_head_bytes) failure = http::error::header_limit;
        if (failure || had_head || !events.is_header_done()) continue;
        request_.keeps_alive = events.keep_alive();
        return Progress::has_head;
    }
    if (!failure || failure == http::error::need_more) {
        // The sizes and extensions of chunks stay in the input too.
        const std::size_t framing = events.is_done() ? 0 : events.input.size() - request_.body_.size;
        if (framing <= 2 * most_head_bytes + most_body_bytes / 4)
            return events.is_done() ? Progress::has_request : Progress::needs_input;
        failure = http::error::body_limit;
    }
    status = failure == http::error::body_limit ? 413 : failure == http::error::header_limit ? 431 : 400;
    reason = status == 413   ? "the body is over the limit of 64MiB"
             : status == 431 ? "the headers are over the limit of 32KiB"
                             : "this is no HTTP/1.1 request: " + failure.message();
    return Progress::failed;
}

void HttpParser::next(Client& client) {
    client.drop(std::exchange(parsed_, 0));
    events_->emplace(request_);
}

const char* reason_phrase(int status) {
    return http::obsolete_reason(http::int_to_status(static_cast<unsigned>(status))).data();
}

}  // namespace keyline::connector::net
