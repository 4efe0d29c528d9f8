#include "connector/net/address.hpp"
#include "library/support.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>

namespace keyline::testing {

struct Payment {
    std::int8_t card = 0;
    std::int64_t cents = 0;
};
KEYLINE_FIELDS(Payment, card, cents)

namespace {

/// Each card's total so far. It drops a payment of nothing, and fails one of less.
auto card_totals(const kl::Requests<Payment>& requests) {
    return requests.filter([](const Payment& payment) { return payment.cents != 0; })
        .entries()
        .assume_ordered("one service has one order")
        .map([](kl::RequestId request, const Payment& payment) {
            if (payment.cents < 0) throw std::invalid_argument("no refunds");
            return kl::KeyValue{payment.card, std::pair(request, payment.cents)};
        })
        .map_with_state(std::int64_t{0},
                        [](const std::pair<kl::RequestId, std::int64_t>& asked, std::int64_t& total) {
                            return kl::KeyValue{asked.first, total += asked.second};
                        })
        .first(kl::horizon(1min));
}

std::string outcome_of(std::future<std::int64_t>& future) {
    if (future.wait_for(0s) != std::future_status::ready) return "waits";
    try {
        return std::to_string(future.get());
    } catch (const CallError& error) {
        constexpr std::array causes{"dropped", "failed", "timed out", "stopped"};
        return causes.at(static_cast<std::size_t>(error.cause()));
    }
}

std::string free_http_address() {
    connector::net::Address address{"127.0.0.1"};
    connector::net::listen_at(address);
    return "http://" + address.text() + "/pay";
}

/// The status and the body of the response.
std::string post_to(const std::string& address, std::string_view body) {
    const auto port = static_cast<std::uint16_t>(std::stoi(address.substr(address.rfind(':') + 1)));
    const sockaddr_in peer{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    const runtime::Descriptor client(socket(AF_INET, SOCK_STREAM, 0), "open a socket");
    if (connect(client.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) != 0) return "no connection";
    const std::string request = fmt::format(
        "POST /pay HTTP/1.1\r\nHost: test\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}", body.size(), body);
    send(client.get(), request.data(), request.size(), MSG_NOSIGNAL);
    std::string response(1000, '\0');
    response.resize(recv(client.get(), response.data(), response.size(), MSG_WAITALL));
    return response.substr(9, 4) + response.substr(response.find("\r\n\r\n") + 4);
}

TEST(Services, AnswerAsAPlainLoopDoesInTheSimulator) {
    kl::Job job{"totals"};
    const auto service = job.serve<Payment>("http://127.0.0.1:1/pay", card_totals);
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        kl::Simulator simulator(job, seed);
        std::map<int, std::int64_t> totals;
        for (std::uint64_t round = 0; round < 3; ++round) {
            std::vector<std::pair<std::future<std::int64_t>, std::string>> calls;
            for (std::uint64_t index = 0; index < 30; ++index) {
                const Sale sale = sale_at(seed * 100 + round * 30 + index);
                const Payment payment{static_cast<std::int8_t>(sale.store % 5), sale.cents % 7 - 1};
                calls.emplace_back(service.call(payment), payment.cents < 0 ? "failed"
                                                          : payment.cents == 0
                                                              ? "dropped"
                                                              : std::to_string(totals[payment.card] += payment.cents));
            }
            round == 2 ? void(simulator.finish()) : simulator.run();
            for (auto& [future, expected] : calls) ASSERT_EQ(outcome_of(future), expected) << seed;
            if (round == 0) simulator.crash();
        }
    }
}

TEST(Services, ARequestThatWaitsIsAnsweredLaterOrTimesOutOrFailsWithTheJob) {
    kl::Job job{"pairs"};
    const auto pair_up = [](const kl::Requests<std::int64_t>& requests) {
        return requests.entries()
            .assume_ordered("one service has one order")
            .map([](kl::RequestId request, std::int64_t room) { return kl::KeyValue{room, request}; })
            .flat_map_with_state(kl::RequestId{0}, [](std::int64_t room, kl::RequestId request, kl::RequestId& earlier,
                                                      kl::Emitter<kl::KeyValue<kl::RequestId, std::int64_t>>& out) {
                if (std::exchange(earlier, earlier == 0 ? request : earlier) == 0) return;
                out.emit({std::exchange(earlier, 0), room});
                out.emit({request, -room});
            });
    };
    const auto service = job.serve<std::int64_t>(pair_up, {.timeout = 1min});
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        kl::Simulator simulator(job, seed);
        std::array calls{service.call(1), service.call(2)};
        simulator.advance(59s);
        EXPECT_EQ(outcome_of(calls[0]), "waits");
        std::array later{service.call(1), service.call(3)};
        simulator.advance(1s);
        EXPECT_EQ(outcome_of(calls[0]) + outcome_of(later[0]), "1-1");
        EXPECT_EQ(outcome_of(calls[1]), "timed out");
        EXPECT_EQ(outcome_of(later[1]), "waits");
        simulator.crash();
        EXPECT_EQ(outcome_of(later[1]), "stopped");
    }
    auto before_start = service.call(1);
    kl::RunningJob running = job.start({.shards = 2});
    auto pending = service.call(2);
    EXPECT_EQ(service.call(1).get() + before_start.get(), 0);
    running.stop();
    running.wait();
    auto after_stop = service.call(2);
    EXPECT_EQ(outcome_of(pending) + outcome_of(after_stop), "stoppedstopped");
}

TEST(Services, AreCalledFromManyThreads) {
    kl::Job job{"totals"};
    const auto service = job.serve<Payment>(card_totals);
    const kl::RunningJob running = job.start({.shards = 2});
    std::vector<std::jthread> callers;
    callers.reserve(3);
    for (std::int8_t card = 0; card < 3; ++card) {
        callers.emplace_back([&service, card] {
            std::vector<std::future<std::int64_t>> futures(10'000);
            for (auto& future : futures) future = service.call({card, 1});
            for (std::int64_t total = 0; auto& future : futures) ASSERT_EQ(future.get(), ++total);
        });
    }
}

TEST(Services, ShareTheirStateBetweenHttpAndCalls) {
    const ScratchFolder folder;
    const std::string address = free_http_address();
    kl::Job job{"totals"};
    const auto service = job.serve<Payment>(address, card_totals);
    for (const std::int64_t before : {0, 12}) {
        const kl::RunningJob running =
            job.start({.shards = 2, .state_dir = folder.path("state"), .rejects = folder.path("rejects")});
        EXPECT_EQ(post_to(address, R"({"card":1,"cents":5})"), fmt::format("200 {}\n", before + 5));
        EXPECT_EQ(service.call({1, 7}).get(), before + 12);
        EXPECT_EQ(post_to(address, R"({"card":1,"cents":0})"), "422 {\"error\":\"the service dropped the request\"}\n");
        EXPECT_EQ(post_to(address, R"({"card":1,"cents":-1})"), "400 {\"error\":\"in map: no refunds\"}\n");
        EXPECT_TRUE(post_to(address, R"({"card":300,"cents":1})").starts_with("400 {\"error\":\"record 1: "));
    }
}

TEST(Services, AreNotNeededToReadAnHttpAddress) {
    const std::string address = free_http_address();
    kl::Job job{"ingest"};
    const auto cents = collect(job.read<Payment>(address).map([](const Payment& payment) { return payment.cents; }));
    kl::RunningJob running = job.start({.shards = 2});
    EXPECT_EQ(post_to(address, R"([{"card":1,"cents":5},{"card":2,"cents":6}])"), "200 {\"accepted\":2}\n");
    EXPECT_TRUE(post_to(address, R"([{"card":1,"cents":7},{"card":2}])").starts_with("400 {\"error\":\"record 2: "));
    running.stop();
    EXPECT_EQ(running.wait().warnings.size(), 2U);
    EXPECT_EQ(*cents, (std::vector<std::int64_t>{5, 6}));
    EXPECT_THROW(kl::Job{"open"}.read<Payment>("http://0.0.0.0:1/pay"), Error);
}

}  // namespace
}  // namespace keyline::testing
