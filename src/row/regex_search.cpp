#include "row/regex_search.hpp"

#include <algorithm>

namespace keyline::row {

RegexSearch::RegexSearch(std::string_view pattern, const RE2::Options& options)
    : pattern_(std::string(pattern), options) {
    // RE2 works out the range for the start of a text, and a word's edge may be judged otherwise within one.
    if (pattern.find("\\b") != pattern.npos || pattern.find("\\B") != pattern.npos) return;
    std::string least;
    std::string greatest;
    if (pattern_.PossibleMatchRange(&least, &greatest, 16))
        start_.assign(least.begin(), std::ranges::mismatch(least, greatest).in1);
}

bool RegexSearch::find(std::string_view text, std::span<re2::StringPiece> groups) const {
    std::ranges::fill(groups, re2::StringPiece());
    const std::size_t from = text.find(start_);
    const int count = std::min(static_cast<int>(groups.size()), pattern_.NumberOfCapturingGroups() + 1);
    const re2::StringPiece whole(text.data() == nullptr ? "" : text.data(), text.size());
    const auto matches = [&](RE2::Anchor anchor) {
        return pattern_.Match(whole, from, text.size(), anchor, groups.data(), count);
    };
    return from != text.npos && (matches(RE2::ANCHOR_START) || matches(RE2::UNANCHORED));
}

}  // namespace keyline::row
