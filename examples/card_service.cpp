// A service that says whether a card may be used, from its uses in the last five minutes and its limit.
// Given an address such as http://127.0.0.1:8080/uses, it also serves that until its standard input ends.
#include <keyline/keyline.hpp>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <optional>

namespace kl = keyline;
using namespace std::chrono_literals;

struct Use {
    std::int64_t card = 0;
    std::int64_t cents = 0;
};
KEYLINE_FIELDS(Use, card, cents)

struct Decision {
    std::int64_t uses = 0;
    bool allowed = false;
};
KEYLINE_FIELDS(Decision, uses, allowed)

struct Recent {
    kl::RequestId request = 0;  // The latest, which is the one to answer.
    std::int64_t uses = 0;
};

int main(int count, char** arguments) {
    kl::Job job{"card-service"};
    const auto limits = job.from_range({kl::KeyValue<std::int64_t, std::int64_t>{1, 2}, {2, 10}}).latest();

    const auto decide = [&](const kl::Requests<Use>& requests) {
        return requests.filter([](const Use& use) { return use.cents > 0; })
            .entries()
            .assume_ordered("the requests of one service arrive in one order")
            .map([](kl::RequestId request, const Use& use) { return kl::KeyValue{use.card, request}; })
            .window(kl::trailing(5min))
            .fold(Recent{}, [](Recent recent, kl::RequestId request) { return Recent{request, recent.uses + 1}; })
            .lookup(limits, [](const kl::Windowed<Recent>& window, std::optional<std::int64_t> limit) {
                const Recent& recent = window.value;
                return kl::KeyValue{recent.request, Decision{recent.uses, recent.uses <= limit.value_or(3)}};
            });
    };
    const auto service = count > 1 ? job.serve<Use>(arguments[1], decide) : job.serve<Use>(decide);
    const kl::RunningJob running = job.start();

    for (const Use use : {Use{1, 1250}, Use{1, 300}, Use{2, 999}, Use{1, 80}, Use{2, 0}}) {
        try {
            const Decision decision = service.call(use).get();
            std::printf("card %ld, use %ld: %s\n", use.card, decision.uses, decision.allowed ? "allowed" : "refused");
        } catch (const kl::CallError& error) {
            std::printf("card %ld: %s\n", use.card, error.what());
        }
    }
    std::fflush(stdout);
    while (count > 1 && std::getchar() != EOF) continue;
}
