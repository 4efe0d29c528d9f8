#include <keyline/keyline.hpp>

#include <cstdint>
#include <cstdio>

namespace kl = keyline;

int main() {
    kl::Job job{"remainders"};
    job.generate(1'000'000, [](std::uint64_t i) { return kl::KeyValue{i * i % 7, i}; })
        .count()
        .final()
        .updates()
        .gather()
        .for_each([](std::uint64_t remainder, std::uint64_t count) { std::printf("%lu: %lu\n", remainder, count); });
    job.run();
}
