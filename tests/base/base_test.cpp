#include "base/diagnostic.hpp"
#include "base/names.hpp"
#include "base/nearest.hpp"

#include <gtest/gtest.h>
#include <keyline/detail/collection.hpp>

#include <map>
#include <random>

namespace keyline {
namespace {

using detail::Collection;

class PagesInMemory final : public detail::Pages {
public:
    Id add(std::string bytes) override {
        Id id{};
        ++made_;
        std::memcpy(id.data(), &made_, sizeof made_);
        pages[id] = std::move(bytes);
        return id;
    }
    std::string& get(const Id& id) override { return pages.at(id); }
    std::string copy(const Id& id) override { return pages.at(id); }
    void erase(const Id& id) override { ASSERT_EQ(pages.erase(id), 1); }

    std::map<Id, std::string> pages;

private:
    std::uint64_t made_ = 0;
};

TEST(Collection, BehavesAsAnOrderedMapWhileItGrowsAndShrinks) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        std::mt19937_64 random(seed);
        PagesInMemory pages;
        Collection collection;
        std::map<std::string, std::string> model;
        std::size_t most_pages = 0;
        for (int step = 0; step < 12'000; ++step) {
            const std::string key = std::string(seed % 4 * 100, 'k') + std::to_string(random() % 3000);
            const auto place = model.lower_bound(key);
            if (random() % 10 < (step / 3000 % 2 == 0 ? 8U : 1U)) {
                const std::string value(random() % (random() % 50 == 0 ? 5000 : 40), static_cast<char>(step));
                ASSERT_EQ(collection.put(pages, key, value), model.insert_or_assign(key, value).second);
            } else if (random() % 100 == 0) {
                const std::string to = key.substr(0, key.find_first_not_of('k') + 1) + std::to_string(random() % 10);
                while (collection.erase_some(pages, key, to)) {
                }
                if (key < to) model.erase(place, model.lower_bound(to));
            } else {
                const std::string gone = place == model.end() ? key : (seed % 2 == 0 ? place : model.begin())->first;
                ASSERT_EQ(collection.erase(pages, gone), model.erase(gone) == 1);
            }
            most_pages = std::max(most_pages, pages.pages.size());
            ASSERT_EQ(collection.size(), model.size());

            const auto at = model.lower_bound(key);
            ASSERT_EQ(collection.find(pages, key),
                      model.contains(key) ? std::optional<std::string_view>(at->second) : std::nullopt);
            const Collection::Cursor cursor(collection, pages, key);
            ASSERT_EQ(cursor.is_done() ? "" : cursor.key(), at == model.end() ? "" : at->first);
            ASSERT_EQ(collection.last(pages, key).value_or(Collection::Entry()).key,
                      at == model.begin() ? "" : std::prev(at)->first);
            if (step % 1000 != 0) continue;

            Array<char> encoded;
            collection.encode(encoded);
            collection.destroy();
            std::string_view bytes = stored::view(encoded);
            collection.decode(bytes);
            std::vector<std::pair<const std::string, std::string>> all;
            for (Collection::Cursor each(collection, pages); !each.is_done(); each.advance())
                all.emplace_back(each.key(), each.value());
            ASSERT_TRUE(std::ranges::equal(all, model));
        }
        EXPECT_GT(most_pages, 30);
        collection.clear(pages);
        EXPECT_TRUE(pages.pages.empty());
    }
}

TEST(OrderedBytes, TextSortsAsItselfAndIsNeverTheStartOfOtherText) {
    std::mt19937_64 random(1);
    const auto any_text = [&] {
        std::string text(random() % 4, 0);
        for (char& byte : text) byte = "\0\1\2a\xFF"[random() % 5];
        return text;
    };
    const auto encode = [](const std::string& text) {
        Array<char> bytes;
        ordered::write_text(bytes, text);
        return std::string(stored::view(bytes));
    };
    for (int round = 0; round < 5000; ++round) {
        const std::string a = any_text();
        const std::string b = any_text();
        ASSERT_EQ(encode(a) <=> encode(b), a <=> b);
        ASSERT_EQ(encode(a).starts_with(encode(b)), a == b);
        const std::string both = encode(a) + encode(b);
        std::string_view rest = both;
        Array<char> read;
        ordered::read_text(rest, read);
        ASSERT_EQ(stored::view(read), a);
        ASSERT_EQ(rest, encode(b));
    }
}

TEST(Diagnostic, UnderlinesTheCulpritOnItsOwnLineAndDisarmsControlCharacters) {
    EXPECT_EQ(render({"a.csv:7", "bad \x1b[2J", 7, "x\n日本,12.5x,z\ny", 9, 5, "mend it"}),
              "a.csv:7: bad \uFFFD[2J\n  8 | 日本,12.5x,z\n    |      ^^^^^\n  help: mend it");
}

TEST(NearestName, SuggestsOnlyWhatIsClose) {
    EXPECT_EQ(nearest_name("fitler", {"map", "filter"}), "filter");
    EXPECT_EQ(nearest_name("window", {"map", "filter"}), std::nullopt);
}

}  // namespace
}  // namespace keyline
