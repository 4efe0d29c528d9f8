#include "expr/aggregates/removable_fold.hpp"

namespace keyline::expr::removable {
namespace {

using detail::stored::view;

constexpr Int no_limit = std::numeric_limits<Int>::max();

/// Keeps each record's packed value under a key that sorts the best first, and gives the first, or a list of them.
struct Ranked {
    static constexpr bool depends_on_order = true;

    struct State {
        Collection values;
    };
    static auto parts(auto& state) { return std::tie(state.values); }

    static void file(Collection& values, const Move& move, Pages& pages, Text key, Text value) {
        move.enters() ? values.put(pages, key, value) : values.erase(pages, key);
    }

    Text result(Cell cell, const State& state, Pages& pages) const {
        if (state.values.empty()) return cell.null();
        // A whole list is read in passing, so that its pages need not stay in memory.
        auto entry = limit == no_limit ? Collection::Cursor(state.values, pages)
                                       : Collection::Cursor::in_place(state.values, pages);
        if (!limit) return cell.copy(entry.value());
        std::uint64_t left = std::min<std::uint64_t>(*limit, state.values.size());
        Array<char> list;
        list.push_back(packed::value_tag);
        detail::stored::write_count(list, left);
        for (; !entry.is_done(); entry.advance()) {
            list.append(entry.value());
            if (--left == 0) break;
        }
        return cell.copy(list);
    }

    std::optional<Int> limit;
};

struct InOrder : Ranked {
    void move(State& state, const Move& move, Pages& pages, Text value) const {
        file(state.values, move, pages, bytes_of(__builtin_bswap64(reversed ? ~move.number : move.number)), value);
    }
    bool reversed;
};

template <class By>
struct Best : Ranked {
    void move(State& state, const Move& move, Pages& pages, Text value, By by) const {
        Array<char> key;
        if constexpr (std::is_same_v<By, Text>) {
            ordered::write_text(key, by);
        } else {
            ordered::write_word(key, ordered::from_signed(by));
        }
        if (greatest) {
            for (char& byte : key) byte = static_cast<char>(~byte);
        }
        ordered::write_word(key, move.number);
        file(state.values, move, pages, view(key), value);
    }
    bool greatest;
};

/// Lists each value at the place of the earliest record that has it.
struct DistinctList {
    static constexpr bool depends_on_order = true;

    struct State {
        Ranked::State listed;
        Collection all;  // By the value's canonical key, and then from the latest record to the earliest.
    };
    static auto parts(auto& state) { return std::tie(state.listed.values, state.all); }

    /// Lists the earliest record with this key, or takes it off the list.
    static void list_earliest(State& state, Move::Kind kind, Pages& pages, Text key) {
        const auto entry = state.all.last(pages, std::string(key).append(sizeof(Move::number) + 1, '\xFF'));
        if (!entry || !entry->key.starts_with(key)) return;
        Text number = Text(entry->key).substr(key.size());
        InOrder{}.move(state.listed, {.kind = kind, .number = ~ordered::read_word(number)}, pages, entry->value);
    }

    void move(State& state, const Move& move, Pages& pages, Text value, Text key) const {
        Array<char> place;
        place.append(key);
        ordered::write_word(place, ~move.number);
        list_earliest(state, Move::Kind::leaves, pages, key);
        Ranked::file(state.all, move, pages, view(place), value);
        list_earliest(state, Move::Kind::enters, pages, key);
    }

    Text result(Cell cell, const State& state, Pages& pages) const {
        return Ranked{no_limit}.result(cell, state.listed, pages);
    }
};

}  // namespace

Pointer end(bool is_last) { return of_fold(InOrder{{}, is_last}); }
Pointer list() { return of_fold(InOrder{{no_limit}, false}); }
Pointer distinct_list() { return of_fold(DistinctList{}); }

Pointer best(bool by_text, bool greatest, std::optional<Int> limit) {
    return by_text ? of_fold(Best<Text>{{limit}, greatest}) : of_fold(Best<Int>{{limit}, greatest});
}

}  // namespace keyline::expr::removable
