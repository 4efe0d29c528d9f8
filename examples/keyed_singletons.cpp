// One value per key: requests, votes, prices and teams. It prints expected/keyed_singletons.txt.
#include <keyline/keyline.hpp>

#include <cinttypes>
#include <cstdio>

namespace {

namespace kl = keyline;
using namespace std::chrono_literals;

template <class V>
using Requests = kl::KeyedSingleton<int, V, kl::Bound::bounded_value>;

void print(const kl::Stream<int, int, kl::Order::none>& answers, const char* what) {
    answers.gather().for_each([what](int id, int answer) { std::printf("%s %d: %d\n", what, id, answer); });
}

void first_submission(const kl::Job& job) {
    job.from_range<kl::KeyValue<int, std::string>>({{42, "first draft"}, {7, "hello"}, {42, "second draft"}})
        .first()
        .entries()
        .gather()
        .for_each([](int author, const std::string& text) { std::printf("%d submitted %s\n", author, text.c_str()); });
}

void quorum(const kl::Job& job) {
    const auto votes = job.from_range<kl::KeyValue<std::string, char>>({{"proposal-1", 'a'},
                                                                        {"proposal-2", 'a'},
                                                                        {"proposal-3", 'c'},
                                                                        {"proposal-1", 'b'},
                                                                        {"proposal-1", 'c'},
                                                                        {"proposal-2", 'c'}});
    const auto passed = votes.fold_early_stop(0, [](int& count, char) { return ++count == 2; });
    passed.entries().gather().for_each(
        [](const std::string& proposal, int count) { std::printf("%s passed with %d\n", proposal.c_str(), count); });
}

/// Each request has one value, so it gets one response.
Requests<int> doubling_service(const Requests<int>& requests) {
    return requests.map([](int amount) { return 2 * amount; });
}

void service(const kl::Job& job) {
    print(doubling_service(job.from_range<kl::KeyValue<int, int>>({{1, 10}, {2, 20}}).first()).entries(), "response");
}

auto quote(const Requests<int>& orders, const kl::Singleton<int>& unit_price) {
    return kl::slice(
        orders, unit_price, "an order is quoted at the price when it is seen",
        [](const auto& new_orders, const auto& price) {
            return new_orders.cross_singleton(price).map([](auto both) { return both.first * both.second; });
        });
}

void quotes(const kl::Job& job) {
    const auto orders = job.from_range<kl::KeyValue<int, int>>({{1, 2}, {2, 3}}).first();
    print(quote(orders, job.from_range({10}).latest()), "quote");
}

void team_scores(const kl::Job& job) {
    struct Player {
        std::string team;
        int points;
    };
    const auto players =
        job.from_range<kl::KeyValue<int, Player>>({{1, {"red", 5}}, {2, {"blue", 3}}, {2, {"red", 4}}}).latest();
    const auto scores = players.group_by(&Player::team).sum(&Player::points);
    scores.changes().gather().for_each([](const std::string& team, const kl::Change<std::int64_t>& change) {
        if (change.new_value)
            std::printf("%s has %" PRId64 "\n", team.c_str(), *change.new_value);
        else
            std::printf("%s is gone\n", team.c_str());
    });
}

void answer_times(const kl::Job& job) {
    using At = kl::KeyValue<int, std::chrono::seconds>;
    const auto asked = job.from_range<At>({{1, 0s}, {2, 10s}}).with_time(std::identity{}, 0s);
    const auto answered = job.from_range<At>({{1, 40s}, {2, 500s}}).with_time(std::identity{}, 0s);
    const auto waits = asked.left_join(answered, kl::within(0s, 1min), [](auto question, auto answer) {
        return answer ? static_cast<int>((*answer - question).count()) : -1;
    });
    print(waits, "wait");
}

void simulate_quotes(std::uint64_t seed) {
    const kl::Job job{"quotes"};
    const auto orders = job.input<int, int>();
    const auto prices = job.input<kl::NoKey, int>();
    kl::Simulator simulator{job, seed};
    const auto& quotes = simulator.watch(quote(orders.first(), prices.latest()));
    prices.push(10);
    orders.push(1, 2);
    simulator.run();
    prices.push(12);
    simulator.crash();
    simulator.run();
    orders.push(1, 2);  // A retry, which is ignored.
    orders.push(2, 3);
    simulator.finish();
    for (const auto& [order, price] : quotes) std::printf("order %d costs %d\n", order, price);
}

}  // namespace

int main() {
    for (const auto build : {first_submission, quorum, service, quotes, team_scores, answer_times}) {
        const kl::Job job{"keyed-singletons"};
        build(job);
        job.run();
    }
    simulate_quotes(1);
}
