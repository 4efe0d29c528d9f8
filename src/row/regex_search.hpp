#pragma once

#include <re2/re2.h>

#include <span>
#include <string>
#include <string_view>

namespace keyline::row {

/// Finds the first match of a pattern with its groups. RE2 alone passes over the text three times for that, to find the
/// match's end, its start and the groups. So this first tries the likeliest start, which takes one pass.
class RegexSearch {
public:
    RegexSearch(std::string_view pattern, const RE2::Options& options);

    const RE2& pattern() const { return pattern_; }
    /// Sets as many groups as there are, from the whole match on. The others, and those that took no part, are null.
    bool find(std::string_view text, std::span<re2::StringPiece> groups) const;

private:
    RE2 pattern_;
    std::string start_;  // Of every match.
};

}  // namespace keyline::row
