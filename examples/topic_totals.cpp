// Reads sales from a topic, and writes each store's running total and its count per minute to two others, exactly once.
// Usage: topic_totals HOST:PORT SALES TOTALS MINUTES
#include <keyline/keyline.hpp>

#include <cstdint>
#include <cstdio>
#include <string>

namespace kl = keyline;
using namespace std::chrono_literals;

struct Sale {
    std::int64_t cents;
};
KEYLINE_FIELDS(Sale, cents)

int main(int argc, char** argv) try {
    if (argc != 5) return 2;
    const std::string cluster = std::string("kafka://") + argv[1] + "/";

    kl::Job job{"topic-totals"};
    const kl::Stream<std::string, Sale, kl::Order::per_key> sales =
        job.read<std::string, Sale>(kl::Topic{.address = cluster + argv[2], .max_delay = 5s});
    sales.fold(std::int64_t{0}, [](std::int64_t total, const Sale& sale) { return total + sale.cents; })
        .write(cluster + argv[3], kl::Envelope::upsert);
    sales.window(kl::tumbling(1min)).count().write(kl::Topic{cluster + argv[4], {{"compression.type", "zstd"}}});
    job.run({.state_dir = "topic-totals.state", .until_end = true});
} catch (const kl::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
