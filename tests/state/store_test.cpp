#include "state/store.hpp"
#include "state/byte_sort.hpp"
#include "state/key_group.hpp"
#include "support/scratch_folder.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <random>

namespace keyline::state {
namespace {

using Model = std::map<std::string, std::string>;

/// Without what has been discarded, which only a scan may still come upon.
Model contents(Store& store) {
    Model all;
    store.scan("", "\xFF", [&](std::string_view key, std::string_view value) {
        store.get({&key, 1}, [&](std::size_t, std::string_view) { all.emplace(key, value); });
        return true;
    });
    return all;
}

void put(Store& store, const std::string& key, const std::string& value) {
    store.write(1, [&](std::size_t) { return Store::Entry{key, value}; });
}

/// Small and large batches over the same keys.
void change(Store& store, Model& model, std::mt19937_64& random) {
    for (int round = 0; round < 12; ++round) {
        std::map<std::string, std::optional<std::string>> batch;
        for (int count = random() % 2 == 0 ? 50 : 4000; count > 0; --count) {
            batch[std::to_string(random() % 20'000)] =
                random() % 4 == 0 ? std::nullopt : std::optional(std::to_string(random()));
        }
        auto next = batch.begin();
        store.write(batch.size(), [&](std::size_t) {
            const auto& [key, value] = *next++;
            value ? void(model[key] = *value) : void(model.erase(key));
            return Store::Entry{key, value};
        });
        const std::string from = std::to_string(10 + random() % 80);
        store.discard(from, from + "5");
        model.erase(model.lower_bound(from), model.lower_bound(from + "5"));
    }
}

TEST(RocksStore, WithoutAFolderItKeepsEntriesInFilesThatHaveNoNames) {
    const testing::ScratchFolder temporary;
    setenv("TMPDIR", temporary.path().c_str(), 1);
    const auto store = open_rocks_store({.memory_bytes = 8 << 20});
    unsetenv("TMPDIR");
    Model model;
    std::mt19937_64 random(1);
    change(*store, model, random);
    EXPECT_EQ(contents(*store), model);
    EXPECT_TRUE(std::filesystem::is_empty(temporary.path()));

    const std::vector<std::string_view> keys{model.begin()->first, "absent"};
    Model found;
    store->get(keys, [&](std::size_t index, std::string_view value) { found.emplace(keys[index], value); });
    EXPECT_EQ(found, Model{*model.begin()});
}

TEST(RocksStore, ASnapshotHoldsNoLaterChangeAndOutlivesTheStoresThatStartFromIt) {
    const testing::ScratchFolder folder;
    StoreOptions options{.folder = folder.path("work"), .memory_bytes = 8 << 20};
    Model model;
    std::mt19937_64 random(2);
    auto store = open_rocks_store(options);
    change(*store, model, random);
    store->snapshot(options.snapshot = folder.path("snapshot"));
    for (int run = 0; run < 2; ++run) {
        Model later = model;
        change(*store, later, random);
        store = nullptr;
        store = open_rocks_store(options);
        EXPECT_EQ(contents(*store), model);
    }
}

TEST(RocksStore, ASnapshotDoesNotWaitForACompactionThatNeverComes) {
    const testing::ScratchFolder folder;
    const auto store = open_rocks_store({.folder = folder.path("work"), .memory_bytes = 8 << 20});
    // Enough files to call for a compaction, but no four of them are alike enough in size to be merged.
    for (int file = 19; file >= 0; --file) {
        const int tier = file / 3;
        put(*store, std::to_string(file), std::string(tier == 0 ? 1 : 1500 * std::pow(4.8, tier) - 1000, 'x'));
    }
    store->snapshot(folder.path("snapshot"));
    EXPECT_EQ(contents(*open_rocks_store({.snapshot = folder.path("snapshot"), .read_only = true})).size(), 20U);
}

TEST(RocksStore, AScanReportsADamagedBlockAlsoBesideADiscardedRange) {
    const testing::ScratchFolder folder;
    const auto store = open_rocks_store({.folder = folder.path("work"), .memory_bytes = 8 << 20});
    put(*store, "a1", "closed");
    store->discard("a", "b");
    put(*store, "c", "to be damaged");
    store->snapshot(folder.path("snapshot"));
    for (const auto& file : std::filesystem::directory_iterator(folder.path("snapshot"))) {
        const std::size_t at = folder.read("snapshot" / file.path().filename())->find("damaged");
        if (at != std::string::npos) std::fstream(file.path()).seekp(static_cast<std::streamoff>(at)).put('D');
    }
    const auto damaged = open_rocks_store({.snapshot = folder.path("snapshot"), .read_only = true});
    EXPECT_THROW(contents(*damaged), Error);
}

TEST(RocksStore, ReadingASnapshotThatHasGoneDoesNotBringItsFolderBack) {
    const testing::ScratchFolder folder;
    EXPECT_THROW(open_rocks_store({.snapshot = folder.path("gone"), .read_only = true}), Error);
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

// Stored keys carry their groups.
TEST(KeyGroups, NeverChange) {
    EXPECT_EQ(hash_bytes(""), 0x2D06800538D394C2);
    EXPECT_EQ(group_of(std::uint64_t{1}), 0xD6E8FEB86659FD93 >> 54);
}

TEST(KeyGroups, EachHasOneOwnerAndNeighbouringNumbersSpreadEvenly) {
    for (unsigned shards = 1; shards <= 256; ++shards) {
        for (unsigned group = 0; group < group_count; ++group) {
            const unsigned owner = owner_of(group, shards);
            ASSERT_TRUE(first_group_of(owner, shards) <= group && group < first_group_of(owner + 1, shards));
        }
    }
    for (const std::uint64_t stride : {1ULL, 1000ULL, 1ULL << 20, 1ULL << 40}) {
        std::vector<int> owned(8);
        for (std::uint64_t key = 0; key < 8000; ++key) ++owned[owner_of(group_of(key * stride), 8)];
        for (const int count : owned) EXPECT_NEAR(count, 1000, 150);
    }
}

RC_GTEST_PROP(SortBytes, GivesTheOrderOfTheStringsAndKeepsThatOfEqualOnes, ()) {
    using Strings = std::vector<std::string>;
    const Strings strings = *rc::gen::container<Strings>(
        rc::gen::container<std::string>(rc::gen::weightedElement<char>({{9, '\0'}, {1, '\xFF'}})));
    std::vector<std::uint32_t> expected(strings.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::sort(expected, {}, [&](std::uint32_t row) { return std::pair(strings[row], row); });
    RC_ASSERT(std::ranges::equal(
        sort_bytes(strings.size(), [&](std::size_t row) { return std::string_view(strings[row]); }), expected));
}

}  // namespace
}  // namespace keyline::state
