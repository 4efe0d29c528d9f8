// Coroutines that await a socket and a callback, timers by the clock, and a scan.
#include <keyline/keyline.hpp>

#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <thread>

namespace kl = keyline;
using namespace std::chrono_literals;

namespace {

/// Stands for a client library with threads of its own.
struct PriceClient {
    static void ask(const std::string& item, std::function<void(int)> done) {
        std::thread([cents = 10 * static_cast<int>(item.size()), done = std::move(done)] { done(cents); }).detach();
    }
};

void price_items() {
    const kl::Job job{"prices"};
    const auto items = job.from_range<std::string>({"tea", "coffee", "tea"});
    const auto price = [](const std::string& item) -> kl::Task<kl::KeyValue<std::string, int>> {
        kl::Completion<int> answer;
        PriceClient::ask(item, answer.callback());  // Any thread may call it.
        const int cents = co_await answer;
        co_return kl::KeyValue{item, cents};
    };
    const auto takings = items.map_async(price, kl::concurrency(16)).reduce(std::plus{});
    kl::RunningJob running = job.start();
    running.wait();

    std::map<std::string, int> sorted;
    running.scan(takings, [&](const std::string& item, int cents) { sorted[item] = cents; });
    for (const auto& [item, cents] : sorted) std::printf("%s took %d\n", item.c_str(), cents);
}

kl::Task<std::string> ask_server(std::uint16_t port, std::string question) {
    kl::Socket socket = co_await kl::connect("127.0.0.1", port);
    co_await socket.write(question + "\n");
    const std::optional<std::string> line = co_await socket.read_line();
    if (!line) throw std::runtime_error("the server hung up");
    co_return *line;
}

/// Sends each line of standard input to a server on this machine, and prints the answers in order.
void ask_questions(std::uint16_t port) {
    const kl::Job job{"questions"};
    const auto ask = [port](std::string question) -> kl::Task<std::string> {
        const std::optional<std::string> answer = co_await kl::with_timeout(ask_server(port, question), 1s);
        co_return answer.value_or("no answer");
    };
    job.read<std::string>("-", {.type = "text"}).map_async(ask).write("-", {.type = "text"});
    job.run();
}

void notice_silence() {
    const kl::Job job{"heartbeats"};
    const auto beats = job.input<std::string, int>();
    const auto on_beat = [](int, kl::Time& deadline, kl::Context<std::string>& context) {
        context.cancel_clock_timer(deadline);
        deadline = context.now() + 30s;
        context.set_clock_timer(deadline);
    };
    const auto on_silence = [](kl::Time, kl::Time&, kl::Context<std::string>& context) {
        context.emit("is silent");
        context.erase();
    };
    const auto alerts = beats.process<kl::Time>(on_beat, kl::on_clock_timer(on_silence));

    kl::Simulator simulator{job, 1};
    const auto& seen = simulator.watch(alerts);
    beats.push("pump", 0);
    beats.push("fan", 0);
    simulator.advance(20s);
    beats.push("fan", 0);
    simulator.advance(20s);
    for (const auto& [device, alert] : seen) std::printf("%s %s\n", device.c_str(), alert.c_str());
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc == 2) {
        ask_questions(static_cast<std::uint16_t>(std::stoul(argv[1])));
    } else {
        price_items();
        notice_silence();
    }
} catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
