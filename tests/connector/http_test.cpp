#include "connector/net/http_server.hpp"
#include "connector/net/server.hpp"

#include <arpa/inet.h>
#include <gmock/gmock.h>

#include <deque>
#include <thread>

namespace keyline::connector::net {
namespace {

using namespace std::chrono_literals;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// Gives the size and the start of each body. `/hold` is answered after the next request.
class Echo final : public HttpProtocol {
public:
    using HttpProtocol::HttpProtocol;

    void handle(const Request& request, Exchange exchange) override {
        if (request.path() == "/hold") return held_.push_back(exchange);
        const std::string body =
            std::to_string(request.body().size()) + ":" + std::string(request.body().substr(0, 20));
        respond(exchange, {.body = body});
        for (const Exchange held : std::exchange(held_, {})) respond(held, {.body = "held"});
    }

private:
    std::vector<Exchange> held_;
};

/// A client on a plain blocking socket.
class Caller {
public:
    explicit Caller(const Address& address) {
        const sockaddr_in to{
            .sin_family = AF_INET, .sin_port = htons(address.port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
        const timeval patience{.tv_sec = 30};
        setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        EXPECT_EQ(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to), 0);
    }

    void say(std::string_view text) { send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL); }
    /// Until it has heard this, or the connection ends.
    std::string hear(std::string_view last = "never") {
        std::string heard;
        for (char c = 0; !heard.ends_with(last) && recv(socket_.get(), &c, 1, 0) == 1;) heard += c;
        return heard;
    }

private:
    runtime::Descriptor socket_{socket(AF_INET, SOCK_STREAM, 0), "make a socket"};
};

std::string post(const std::string& body, const std::string& headers = "") {
    return "POST / HTTP/1.1\r\n" + headers + "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

class Http : public ::testing::TestWithParam<const char*> {
protected:
    void start(const Guard& guard = {}) {
        setenv("KEYLINE_REACTOR", GetParam(), 1);
        shards.emplace(2, *platform);
        server.emplace(Address{"127.0.0.1", 0}, *shards, 1 << 20);
        for (unsigned index = 0; index < 2; ++index) {
            runtime::Shard& shard = (*shards)[index];
            shard.spawn(server->serve(shard, protocols.emplace_back(guard)));
            threads.emplace_back([&] {
                shard.run(is_over, {});
                shard.cancel_transfers();
            });
        }
    }

    void TearDown() override {
        server->wind_down();
        while (!server->is_drained()) std::this_thread::sleep_for(1ms);
        is_over = true;
        shards->notify_all();
    }

    std::string answer_to(const std::string& request) {
        Caller caller(server->address());
        caller.say(request);
        return caller.hear();
    }

    std::unique_ptr<runtime::Platform> platform = runtime::make_real_platform();
    std::optional<runtime::Shards> shards;
    std::deque<Echo> protocols;
    std::optional<Server> server;
    std::atomic<bool> is_over = false;
    std::vector<std::jthread> threads;
};

TEST_P(Http, PipelinedRequestsAreAnsweredInOrderHoweverTheyAreCut) {
    start();
    const std::string requests = "GET /hold HTTP/1.1\r\n\r\n" + post("abc") +
                                 "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"
                                 "\r\nPOST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
                                 "2\r\nde\r\n3;x=y\r\nfgh\r\n0\r\nTrailer: 1\r\n\r\n";
    const std::string whole = answer_to(requests);
    EXPECT_THAT(whole, ::testing::MatchesRegex("HTTP/1.1 200 OK.*held.*3:abc.*0:.*Connection: close.*5:defgh"));
    Caller slow(server->address());
    for (const char c : requests) {
        slow.say({&c, 1});
        std::this_thread::sleep_for(100us);
    }
    EXPECT_EQ(slow.hear(), whole);
}

TEST_P(Http, WhatIsMalformedOrTooLargeIsRefusedAfterEarlierResponses) {
    start();
    for (const auto& [request, status] : std::vector<std::pair<std::string, std::string>>{
             {"nonsense\r\n\r\n", "400"},
             {post("a", "Transfer-Encoding: chunked\r\n"), "400"},
             {"POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n", "400"},
             {post("a", "Folded: a\r\n b\r\n"), "400"},
             {"POST / HTTP/1.1\r\nContent-Length: 67108865\r\n\r\n", "413"},
             {"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n4000001\r\n", "413"},
             {post("a", "Long: " + std::string(80'000, 'x') + "\r\n"), "431"},
             {post("a", "A: " + std::string(1000, 'x') + "\r\nB: " + std::string(32'000, 'x') + "\r\n"), "431"},
             {post("a", "Origin: https://elsewhere.example\r\n"), "403"}}) {
        EXPECT_THAT(answer_to(post("ok") + request), HasSubstr("2:okHTTP/1.1 " + status)) << request.substr(0, 80);
    }
}

TEST_P(Http, ATokenIsAskedForBeforeTheBody) {
    start({.token = "sesame"});
    const std::string head = "POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n";
    EXPECT_THAT(answer_to(head + "Authorization: Bearer sesamE\r\n\r\n"), StartsWith("HTTP/1.1 401"));
    Caller caller(server->address());
    caller.say(head + "authorization: bearer sesame\r\n\r\n");
    EXPECT_EQ(caller.hear("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
    caller.say("hi");
    EXPECT_THAT(caller.hear("2:hi"), StartsWith("HTTP/1.1 200"));
}

TEST_P(Http, AClientThatStallsWithAllTheMemoryGivesWay) {
    start();
    const std::string large = post(std::string(3'000'000, 'x'));
    Caller stalled(server->address());
    stalled.say(std::string_view(large).substr(0, 2'900'000));
    std::this_thread::sleep_for(100ms);
    EXPECT_THAT(answer_to(post("small", "Connection: close\r\n")), EndsWith("5:small"));
    std::vector<std::jthread> others;
    others.reserve(3);
    for (int other = 0; other < 3; ++other) {
        others.emplace_back([&] {
            Caller caller(server->address());
            caller.say(large);
            EXPECT_THAT(caller.hear("0:x"), EndsWith("3000000:x"));
        });
    }
    others.clear();
    EXPECT_EQ(stalled.hear(), "");
}

INSTANTIATE_TEST_SUITE_P(Reactors, Http, ::testing::Values("io_uring", "epoll"));

}  // namespace
}  // namespace keyline::connector::net
