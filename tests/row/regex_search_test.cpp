#include "row/regex_search.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace keyline::row {
namespace {

std::string drawn_from(std::initializer_list<std::string_view> pieces, std::size_t most, std::mt19937& random) {
    std::string text;
    for (std::size_t left = random() % (most + 1); left != 0; --left) text += pieces.begin()[random() % pieces.size()];
    return text;
}

TEST(RegexSearch, FindsWhatAPlainSearchDoes) {
    std::mt19937 random(1);
    int later_matches = 0;
    for (int round = 0; round < 4'000; ++round) {
        const std::string pattern =
            drawn_from({"a", "b", "ab", "-", "é", "è",   ".",   "[ab]", "(a|ab)", "(b*)", "(-)?",
                        "|", "*", "+?", "^", "$", "\\b", "\\B", "(?i)", "(?m)",   "\\n"},
                       5, random);
        const RegexSearch search(pattern, RE2::Quiet);
        for (int texts = 0; search.pattern().ok() && texts < 20; ++texts) {
            const std::string text = drawn_from({"a", "b", "A", "-", "é", "è", "\n"}, 8, random);
            std::array<re2::StringPiece, 3> found;
            std::array<re2::StringPiece, 3> expected;
            const bool matches = search.pattern().Match(text, 0, text.size(), RE2::UNANCHORED, expected.data(), 3);
            ASSERT_EQ(search.find(text, found), matches) << pattern << " in " << text;
            for (std::size_t group = 0; group < found.size(); ++group) {
                ASSERT_TRUE(found[group].data() == expected[group].data() && found[group] == expected[group])
                    << pattern << " in " << text;
            }
            later_matches += matches && expected[0].data() != text.data() ? 1 : 0;
        }
    }
    EXPECT_GT(later_matches, 5'000);
}

}  // namespace
}  // namespace keyline::row
