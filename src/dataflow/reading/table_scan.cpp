#include "dataflow/reading/table_scan.hpp"

#include "state/keeper.hpp"

#include <unordered_set>

namespace keyline::dataflow {
namespace {

using state::HotTable;

constexpr std::size_t scanned_page_bytes = 1 << 20;

struct StoredPage {
    ByteRows keys;
    ByteRows states;
    std::optional<std::string> next;  // The store's key at which the page after it starts.
};

std::string group_start(const HotTable& table, unsigned group) {
    Array<char> bytes;
    state::write_store_prefix(bytes, table.kind().id, std::nullopt, group);
    return std::string(stored::view(bytes));
}

StoredPage read_stored_page(const HotTable& table, std::string_view from, std::string_view to) {
    StoredPage page;
    state::Storage& storage = table.kind().space.keeper().storage();
    storage.store().scan(from, to, [&](std::string_view key, std::string_view value) {
        if (page.keys.joined().size() + page.states.joined().size() >= scanned_page_bytes ||
            page.keys.size() == 16 * batch_rows) {
            page.next = key;
            return false;
        }
        page.keys.push_back(key.substr(state::group_prefix_bytes));
        page.states.push_back(value);
        return true;
    });
    storage.entries_read += page.keys.size();
    return page;
}

/// An entry leaves memory only once it is in the store. So one that memory did not have is found there afterwards.
bool scan_rest(const HotTable& table, unsigned first_group, const HotTable::Listing& listed, const Consult& consult,
               const detail::VisitEntry& visit) {
    std::unordered_set<std::string_view> known;
    for (const ByteRows* keys : {&listed.keys, &listed.erased}) {
        for (std::size_t row = 0; row < keys->size(); ++row) known.insert((*keys)[row]);
    }
    const std::string end = group_start(table, listed.end_group);
    for (std::optional<std::string> from = group_start(table, first_group); from;) {
        StoredPage page;
        consult([&] { page = read_stored_page(table, *from, end); }, Venue::aside);
        for (std::size_t row = 0; row < page.keys.size(); ++row) {
            if (!known.contains(page.keys[row]) && !visit(page.keys[row], page.states[row])) return false;
        }
        from = std::move(page.next);
    }
    return true;
}

}  // namespace

bool scan_groups(const HotTable& table, unsigned first_group, unsigned end_group, const Consult& consult,
                 const detail::VisitEntry& visit) {
    for (unsigned group = first_group; group < end_group;) {
        HotTable::Listing listed;
        consult([&] { listed = table.list(group); }, Venue::on_shard);
        for (std::size_t row = 0; row < listed.keys.size(); ++row) {
            if (!visit(listed.keys[row], listed.states[row])) return false;
        }
        if (listed.is_partial && !scan_rest(table, group, listed, consult, visit)) return false;
        group = listed.end_group;
    }
    return true;
}

}  // namespace keyline::dataflow
