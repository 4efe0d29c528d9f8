#include "state/packed.hpp"

#include <gtest/gtest.h>

#include <map>

namespace keyline::state {
namespace {

TEST(Packed, FindsAndGivesBackNumbersOfEveryLengthAndSign) {
    std::map<std::string, std::string> wanted;
    for (unsigned bit = 0; bit < 64; ++bit) {
        const std::uint64_t power = std::uint64_t{1} << bit;
        for (const std::uint64_t word : {power, power - 1, ~power, power | std::uint64_t{1} << 63U}) {
            Array<char> key;
            ordered::write_word(key, word);
            wanted[std::string(stored::view(key))] = std::to_string(word);
        }
    }
    Packed::Additions additions(true);
    for (const auto& [key, value] : wanted) additions.add(key, value, 0);
    Account account;
    const Packed packed(std::move(additions), nullptr, account);

    std::map<std::string, std::string> listed;
    Packed::KeySpace space;
    packed.for_each(
        [&](const Packed::Entry& entry) { return listed.emplace(packed.key_of(entry, space), entry.value).second; });
    EXPECT_EQ(listed, wanted);
    for (const auto& [key, value] : wanted)
        EXPECT_EQ(packed.find(key, Packed::hash_of(key)).value_or(Packed::Entry{}).value, value);
}

}  // namespace
}  // namespace keyline::state
