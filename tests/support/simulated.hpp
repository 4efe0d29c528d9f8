#pragma once

#include "io/run/simulation.hpp"
#include "support/front_end.hpp"
#include "support/plain_loop.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

namespace keyline::testing {

/// The seeds that a test goes through: `count` from 0, or what `KEYLINE_SEEDS=FIRST,COUNT` says.
inline std::vector<std::uint64_t> seeds(std::uint64_t count) {
    std::uint64_t first = 0;
    if (char* chosen = std::getenv("KEYLINE_SEEDS")) {
        first = std::strtoull(chosen, &chosen, 10);
        count = *chosen == ',' ? std::strtoull(chosen + 1, nullptr, 10) : 1;
    }
    std::vector<std::uint64_t> all;
    while (all.size() < count) all.push_back(first + all.size());
    return all;
}

/// Names the first line that differs, since whole outputs are too long to read.
inline ::testing::AssertionResult are_same(const Outputs& found, const Outputs& expected) {
    for (const auto& [name, wanted] : expected) {
        const std::string& text = found.at(name);
        if (text == wanted) continue;
        const std::size_t at =
            wanted.substr(0, std::ranges::mismatch(text, wanted).in2 - wanted.begin()).rfind('\n') + 1;
        return ::testing::AssertionFailure() << name << " differs at byte " << at << " of " << wanted.size() << ":\n"
                                             << text.substr(at, 120) << "\ninstead of\n"
                                             << wanted.substr(at, 120);
    }
    return ::testing::AssertionSuccess();
}

/// A random job with its disk and its right answer.
struct SimulatedJob {
    explicit SimulatedJob(Program job, std::uint64_t seed) : program(std::move(job)), random(seed) { wipe(); }

    void wipe() {
        disk = {};
        disk.put(input_name, input_text(program));
    }

    /// Mostly a budget small enough to spill, and any number of shards unless it is given.
    RunOptions options(const std::string& state_dir = "", unsigned shards = 0) {
        if (shards == 0) shards = static_cast<unsigned>(1 + random() % 8);
        return {.shards = shards,
                .memory_bytes = random() % 3 == 0 ? 0 : shards * (std::size_t{8} << 10 << random() % 4),
                .state_dir = state_dir,
                .checkpoint_every = runtime::Duration(1 + random() % 300),
                .on_error = OnError::reject,
                .rejects = rejects_name};
    }

    ::testing::AssertionResult is_right() const {
        return are_same(read_outputs(expected, [&](const std::string& name) { return disk.contents(name); }), expected);
    }

    const Program program;
    const Outputs expected = plain_loop(program);
    const std::shared_ptr<detail::Graph> graph = build_graph(program);
    std::mt19937_64 random;
    runtime::SimulatedDisk disk;
};

}  // namespace keyline::testing
