#include "base/nearest.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>

namespace keyline {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edits_between(const std::string& a, const std::string& b) {
    std::vector<std::size_t> older(b.size() + 1);
    std::vector<std::size_t> old(b.size() + 1);
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        older.swap(old);
        old.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
        }
    }
    return row.back();
}

}  // namespace

std::optional<std::string> nearest_name(std::string_view typed, const std::vector<std::string>& names) {
    const std::string lower = absl::AsciiStrToLower(std::string(typed));
    std::optional<std::string> nearest;
    std::size_t fewest = 2 + typed.size() / 4;
    for (const std::string& name : names) {
        const std::size_t edits = edits_between(lower, absl::AsciiStrToLower(name));
        if (edits < fewest && edits < std::max(name.size(), typed.size())) {
            fewest = edits;
            nearest = name;
        }
    }
    return nearest;
}

}  // namespace keyline
