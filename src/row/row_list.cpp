#include "row/row_list.hpp"

#include <map>
#include <numeric>

namespace keyline::row {

RowList rows_where(std::span<const std::uint8_t> flags) {
    RowList rows(flags.size());
    std::uint32_t* const places = rows.data();
    std::size_t count = 0;
    for (std::uint32_t row = 0; row < flags.size(); ++row) {
        places[count] = row;
        count += flags[row];
    }
    rows.resize(count);
    return rows;
}

RowList all_rows(std::size_t size, std::size_t first) {
    RowList rows(size);
    std::iota(rows.begin(), rows.end(), first);
    return rows;
}

void remove_failed(RowList& rows, const Failures& failures) {
    if (failures.empty()) return;
    auto failure = failures.begin();
    std::size_t count = 0;
    for (const std::uint32_t row : rows) {
        while (failure != failures.end() && failure->row < row) ++failure;
        if (failure == failures.end() || failure->row != row) rows[count++] = row;
    }
    rows.resize(count);
}

void add_failures(Failures& failures, Failures more) {
    if (more.empty()) return;
    std::map<std::uint32_t, std::string> first;
    for (Failures* const list : {&failures, &more}) {
        for (Failure& failure : *list) first.try_emplace(failure.row, std::move(failure.reason));
    }
    failures.clear();
    for (auto& [row, reason] : first) failures.push_back({row, std::move(reason)});
}

}  // namespace keyline::row
