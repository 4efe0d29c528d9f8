#include "input.hpp"

namespace keyline::sweep {
namespace {

void inner_join(Input& in) {
    const auto [evens, odds] = in.sides();
    drain(evens.join(odds, within(in.range)));
}

void outer_join(Input& in) {
    const auto [evens, odds] = in.sides();
    drain(evens.outer_join(odds, within(in.range)));
}

void latest_lookup(Input& in) {
    const auto [evens, odds] = in.sides();
    drain(evens.lookup(odds.latest()));
}

void lookup_by_time(Input& in) {
    const auto [evens, odds] = in.sides();
    drain(evens.lookup_as_of(odds.latest()));
}

void table_join(Input& in) {
    const auto [evens, odds] = in.sides();
    drain(evens.latest().join(odds.latest()).changes());
}

void foreign_key_join(Input& in) {
    const auto [evens, odds] = in.sides();
    drain(evens.latest().join(odds.latest(), on(in.other_key())).changes());
}

void singleton_lookup(Input& in) {
    const auto [evens, odds] = in.sides();
    drain(evens.first().map(in.other_key()).lookup_keyed_singleton(odds.latest()).entries());
}

void sliced(Input& in) {
    const auto [evens, odds] = in.sides();
    drain(slice(evens, odds.latest(), "any row will do",
                [](const auto& batch, const auto& rows) { return batch.join_keyed_singleton(rows); }));
}

}  // namespace

Rows join_rows() {
    return {{"join", inner_join},
            {"outer_join", outer_join},
            {"lookup", latest_lookup},
            {"lookup_as_of", lookup_by_time},
            {"join-tables", table_join},
            {"join-foreign-key", foreign_key_join},
            {"lookup_keyed_singleton", singleton_lookup},
            {"slice", sliced}};
}

}  // namespace keyline::sweep
