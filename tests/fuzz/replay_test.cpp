#include "fuzz/target.hpp"

#include <gtest/gtest.h>

namespace keyline::fuzz {
namespace {

TEST(FuzzTargets, PassOnTheirSeeds) {
    for (const Target* target : all_targets) {
        const Seeds seeds = target->seeds();
        EXPECT_GE(seeds.size(), 10U) << target->name;
        for (const std::string& seed : seeds) EXPECT_NO_THROW(target->run(ExactText(seed))) << seed;
    }
}

TEST(FuzzTargets, PassOnWhatTheyOnceFound) {
    const std::string folder = "tests/fuzz/findings/";
    std::size_t replayed = 0;
    for (const Target* target : all_targets) {
        for (const std::string& path : files_under(folder)) {
            if (!path.starts_with(folder + std::string(target->name) + "-")) continue;
            EXPECT_NO_THROW(target->run(ExactText(read_file(path)))) << path;
            ++replayed;
        }
    }
    EXPECT_EQ(replayed, files_under(folder).size());
}

}  // namespace
}  // namespace keyline::fuzz
