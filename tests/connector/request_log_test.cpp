#include "connector/request_log.hpp"

#include "runtime/simulated_disk.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace keyline::connector {
namespace {

constexpr std::uint64_t log_identity = 0x1234'5678'9abc'def1;

std::vector<std::string> replay_all(RequestLog& log) {
    std::vector<std::string> entries;
    while (const std::optional<ByteRows> some = log.replay()) {
        for (std::size_t entry = 0; entry < some->size(); ++entry) entries.emplace_back((*some)[entry]);
    }
    return entries;
}

/// What a job knows of its log over several runs.
struct LogHistory {
    /// Replays the log, and then uses it until the disk fails or the run ends.
    void run(runtime::SimulatedDisk& disk, std::mt19937_64& random) {
        RequestLog log(disk, "log", log_identity, checkpoint);
        log.segment_bytes = 2000;
        log.mend();
        const std::vector<std::string> found = replay_all(log);
        ASSERT_GE(checkpoint + found.size(), answered);
        ASSERT_LE(checkpoint + found.size(), entries.size());
        entries.resize(answered = checkpoint + found.size());
        ASSERT_TRUE(std::ranges::equal(found, std::span(entries).subspan(checkpoint)));
        for (int round = 0; round < 12; ++round) {
            for (std::uint64_t left = random() % 4; left != 0; --left) {
                entries.push_back(std::to_string(random()) + std::string(random() % 700, "x"[random() % 2]));
                ASSERT_EQ(log.append({entries.back()}), entries.size() - 1);
            }
            log.flush();
            answered = log.synced();
            checkpoint += random() % (answered - checkpoint + 1);
            log.release(checkpoint, round == 11);
        }
    }

    std::vector<std::string> entries;
    std::uint64_t answered = 0;
    std::uint64_t checkpoint = 0;
};

TEST(RequestLog, HasAllThatWasSyncedAfterAnyKillOrPowerCut) {
    int failures = 0;
    for (std::uint64_t seed = 0; seed < 300; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937_64 random(seed);
        runtime::SimulatedDisk disk;
        LogHistory history;
        for (int run = 0; run < 8; ++run) {
            disk.fail_after(random() % 90, runtime::SimulatedDisk::Fault::crash);
            try {
                ASSERT_NO_FATAL_FAILURE(history.run(disk, random));
            } catch (const Error& error) {
                ASSERT_TRUE(disk.has_failed()) << error.what();
                ++failures;
            }
            disk.repair();
            if (random() % 3 != 0) disk.forget_unsynced(random, 512);
        }
    }
    EXPECT_GT(failures, 1000);
}

TEST(RequestLog, RefusesAnyChangedByteOfABlockAndAMissingSegmentAfterAPowerCut) {
    runtime::SimulatedDisk disk;
    RequestLog log(disk, "log", log_identity, 0);
    log.segment_bytes = 60;
    for (int block = 0; block < 6; ++block) {
        log.append({"an entry"});
        log.flush();
    }
    std::mt19937_64 random(1);
    disk.forget_unsynced(random);
    std::vector<std::string> names = disk.list("log");
    std::ranges::sort(names);
    ASSERT_EQ(names.size(), 3U);
    for (const std::string& name : names) {
        const std::string path = "log/" + name;
        const std::string whole = *disk.contents(path);
        for (std::size_t at = 0; at < whole.size(); ++at) {
            std::string changed = whole;
            changed[at] ^= 0x40;
            disk.put(path, changed);
            if (at % (whole.size() / 2) < whole.size() / 2 - sizeof log_identity) {
                EXPECT_THROW(RequestLog(disk, "log", log_identity, 0), Error) << name << " at " << at;
            } else {
                EXPECT_EQ(RequestLog(disk, "log", log_identity, 0).end(), 6U) << "a seal holds nothing";
            }
        }
        disk.remove(path);
        EXPECT_THROW(RequestLog(disk, "log", log_identity, name == names.back() ? 5 : 0), Error) << name;
        disk.put(path, whole);
    }
    EXPECT_EQ(RequestLog(disk, "log", log_identity, 0).end(), 6U);
}

TEST(RequestLog, NeverSyncsAgainOnceThatHasFailed) {
    runtime::SimulatedDisk disk;
    RequestLog log(disk, "log", log_identity, 0);
    log.append({"lost"});
    disk.fail_after(0, runtime::SimulatedDisk::Fault::once);
    EXPECT_THROW(log.flush(), Error);
    log.append({"after it"});
    EXPECT_THROW(log.flush(), Error);
    EXPECT_EQ(log.synced(), 0U);
}

}  // namespace
}  // namespace keyline::connector
