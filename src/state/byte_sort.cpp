#include "state/byte_sort.hpp"

#include <boost/sort/spreadsort/integer_sort.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace keyline::state {
namespace {

constexpr std::size_t digit_bytes = 7;

struct Item {
    /// Seven bytes of the string, then how many of them it has, or 8 if more follow.
    std::uint64_t digit;
    std::uint32_t row;
};

std::uint64_t digit_of(std::string_view rest) {
    std::uint64_t word = 0;
    if (rest.size() >= sizeof word) {
        std::memcpy(&word, rest.data(), sizeof word);
    } else {
        std::copy(rest.begin(), rest.end(), reinterpret_cast<char*>(&word));
    }
    return (__builtin_bswap64(word) & ~std::uint64_t{0xFF}) | std::min(rest.size(), digit_bytes + 1);
}

}  // namespace

// Sorting numbers is several times faster than comparing strings through pointers, so this sorts by one digit, and then
// each run of ties by the next.
Array<std::uint32_t> sort_bytes(std::size_t count, const std::function<std::string_view(std::size_t)>& bytes_of) {
    struct Run {
        Item* begin;
        Item* end;
        std::size_t depth;
    };
    Array<Item> items(count);
    for (std::uint32_t row = 0; row < count; ++row) items[row].row = row;

    std::vector<Run> runs{{items.begin(), items.end(), 0}};
    std::string common;
    while (!runs.empty()) {
        Run run = runs.back();
        runs.pop_back();
        // What all of them start with would take a round for each digit, and sort nothing.
        if (run.begin != run.end) common = bytes_of(run.begin->row).substr(run.depth);
        for (Item* item = run.begin; item != run.end && !common.empty(); ++item) {
            const std::string_view rest = bytes_of(item->row).substr(run.depth);
            if (!rest.starts_with(common)) common.erase(std::ranges::mismatch(common, rest).in1, common.end());
        }
        run.depth += common.size();
        for (Item* item = run.begin; item != run.end; ++item)
            item->digit = digit_of(bytes_of(item->row).substr(run.depth));
        boost::sort::spreadsort::integer_sort(
            run.begin, run.end, [](const Item& item, unsigned shift) { return item.digit >> shift; },
            [](const Item& a, const Item& b) { return a.digit < b.digit; });

        for (Item *tie = run.begin, *end = tie; tie != run.end; tie = end) {
            end = std::find_if(tie, run.end, [&](const Item& item) { return item.digit != tie->digit; });
            if (end - tie == 1) continue;
            if ((tie->digit & 0xFF) > digit_bytes) {
                runs.push_back({tie, end, run.depth + digit_bytes});
            } else {
                std::sort(tie, end, [](const Item& a, const Item& b) { return a.row < b.row; });
            }
        }
    }
    Array<std::uint32_t> order(count);
    std::transform(items.begin(), items.end(), order.begin(), [](const Item& item) { return item.row; });
    return order;
}

}  // namespace keyline::state
