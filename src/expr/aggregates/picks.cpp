#include "expr/aggregates/fold.hpp"
#include "expr/aggregates/stored.hpp"

#include <fmt/core.h>

namespace keyline::expr {
namespace {

using stored::Nulls;

template <class T, bool Greatest>
struct Extreme {
    struct State {
        Int any;
        Held<T> value;
    };
    static auto parts(auto& state) { return std::tie(state.any, state.value); }
    void add(State& state, T value) const {
        const T old = state.value;
        const bool wins = (state.any == 0) | (Greatest ? value > old : value < old);
        if constexpr (std::is_same_v<T, Int>) {
            state.value = wins ? value : old;  // In a small group a branch here is often mispredicted.
        } else if (wins) {
            state.value = value;
        }
        state.any = 1;
    }
    void merge(State& state, const State& from) const {
        if (from.any != 0) add(state, from.value);
    }
    T result(Cell cell, const State& state) const {
        if (state.any == 0) return cell.null();
        if constexpr (std::is_same_v<T, Text>) return cell.copy(Text(state.value));
        return state.value;
    }
    removable::Pointer removable() const { return removable::extreme(std::is_same_v<T, Text>, Greatest); }
};

/// A packed value is never empty, so an empty one is none.
Text packed_result(const Cell& cell, Text value) {
    if (value.empty()) return cell.null();
    return cell.copy(value);
}

/// The first or the last packed value.
struct End {
    struct State {
        Bytes value;
    };
    static auto parts(auto& state) { return std::tie(state.value); }
    void add(State& state, Text value) const {
        if (is_last || state.value.size() == 0) state.value = value;
    }
    Text result(Cell cell, const State& state) const { return packed_result(cell, state.value); }
    removable::Pointer removable() const { return removable::end(is_last); }
    bool is_last;
};

/// The packed value of the first record with the least or the greatest `by`.
template <class By>
struct ArgExtreme {
    struct State {
        Bytes value;
        Held<By> by;
    };
    static auto parts(auto& state) { return std::tie(state.value, state.by); }
    void add(State& state, Text value, By by) const {
        if (state.value.size() != 0 && !(greatest ? by > By(state.by) : by < By(state.by))) return;
        state.value = value;
        state.by = by;
    }
    Text result(Cell cell, const State& state) const { return packed_result(cell, state.value); }
    removable::Pointer removable() const { return removable::best(std::is_same_v<By, Text>, greatest, {}); }
    bool greatest;
};

/// The best `limit` records, best first. Each entry is its key and its packed value, both with their sizes.
struct Top {
    struct State {
        Int count;
        Int last;  // Where the last entry starts.
        Bytes entries;
    };
    static auto parts(auto& state) { return std::tie(state.count, state.last, state.entries); }
    bool is_sound(const State& state) const {
        return state.last >= 0 && state.last <= static_cast<Int>(state.entries.size());
    }

    bool beats(Text key, Text entry) const {
        const Text rival = packed::Source{entry}.text();
        return greatest ? key > rival : key < rival;
    }
    static Text after_first(Text entries) {
        packed::Source in{entries};
        in.text();
        in.text();
        return in.rest;
    }

    void add(State& state, Text value, Text key) const {
        if (state.count == limit) {
            if (!beats(key, Text(state.entries).substr(state.last))) return;
            state.entries.resize(state.last);
            --state.count;
        }
        Text rest = state.entries;
        while (!rest.empty() && !beats(key, rest)) rest = after_first(rest);
        const std::size_t place = state.entries.size() - rest.size();
        Array<char> entry;
        packed::write(key, entry);
        packed::write(value, entry);
        state.entries.replace(place, 0, {entry.data(), entry.size()});
        ++state.count;
        for (rest = Text(state.entries).substr(place); !rest.empty(); rest = after_first(rest)) {
            state.last = static_cast<Int>(state.entries.size() - rest.size());
        }
    }

    Text result(Cell cell, const State& state) const {
        if (state.count == 0) return cell.null();
        Array<char> list;
        list.push_back(packed::value_tag);
        detail::stored::write_count(list, state.count);
        for (packed::Source in{state.entries}; !in.rest.empty();) {
            in.text();
            list.append(in.text());
        }
        return cell.copy(list);
    }

    removable::Pointer removable() const { return removable::best(true, greatest, limit); }

    bool greatest;
    Int limit;
};

/// The aggregate takes its first argument packed, and gives its result packed.
void pack_value(Binding& binding, Nulls nulls) {
    binding.arguments.front() = stored::packed(std::move(binding.arguments.front()), nulls);
    binding.finish = [type = binding.step.type](Node node) { return stored::unpacked(std::move(node), type); };
    binding.step.type = Type(Kind::bytes);
}

template <bool Greatest>
void bind_extreme(Binding& binding) {
    Node& value = binding.arguments.front();
    value = stored::sortable(std::move(value));
    binding.finish = [type = binding.step.type](Node node) { return stored::from_sortable(std::move(node), type); };
    binding.step.type = value.type();
    binding.distinct = false;  // It changes nothing.
    if (stored::is_text(value.type())) return use_fold<Extreme<Text, Greatest>>(binding);
    use_fold<Extreme<Int, Greatest>>(binding);
}

std::vector<Overload> ends(bool is_last, Nulls nulls) {
    return {{"T -> T", [=](Binding& binding) {
                 pack_value(binding, nulls);
                 use_fold(binding, End{is_last});
             }}};
}

/// The last argument is the length of the list, and the one before orders it.
Binder tops(bool greatest) {
    return [greatest](Binding& binding) {
        constexpr Int most = 100'000;
        const Node& length = binding.known(binding.arguments.size() - 1, "length");
        const Int limit = length.value<Int>();
        if (limit < 1 || limit > most) refuse(length.place, fmt::format("the length must be from 1 to {}", most));
        binding.arguments.pop_back();
        Node key = stored::key(binding.arguments.back(), Nulls::skip);
        binding.arguments.resize(1);
        binding.arguments.push_back(std::move(key));
        pack_value(binding, Nulls::skip);
        use_fold(binding, Top{greatest, limit});
    };
}

std::vector<Overload> arg_extremes(bool greatest) {
    const Binder bind = [greatest](Binding& binding) {
        pack_value(binding, Nulls::skip);
        Node& by = binding.arguments.back();
        by = stored::by_order(std::move(by));
        if (stored::is_text(by.type())) return use_fold(binding, ArgExtreme<Text>{greatest});
        use_fold(binding, ArgExtreme<Int>{greatest});
    };
    return {{"T, any -> T", bind}, {"T, any, int -> [T]", tops(greatest)}};
}

}  // namespace

Functions pick_aggregates() {
    return {
        {"min",
         "",
         "The least value, or a list of the least n.",
         "min(x) = 1",
         {{"T -> T", bind_extreme<false>}, {"T, int -> [T]", tops(false)}}},
        {"max",
         "",
         "The greatest value, or a list of the greatest n.",
         "max(x, 2) = [2, 2]",
         {{"T -> T", bind_extreme<true>}, {"T, int -> [T]", tops(true)}}},
        {"bool_and",
         "",
         "Whether a condition holds for every record.",
         "not bool_and(x > 1)",
         {{"bool -> bool", bind_extreme<false>}}},
        {"bool_or",
         "",
         "Whether a condition holds for any record.",
         "bool_or(x > 1)",
         {{"bool -> bool", bind_extreme<true>}}},
        {"first", "arbitrary", "The first record's value, even if null.", "first(x) = 1", ends(false, Nulls::keep)},
        {"last", "", "The last record's value, even if null.", "last(x) is null", ends(true, Nulls::keep)},
        {"any_value", "", "The first value that is not null.", "any_value(nullif(x, 1)) = 2", ends(false, Nulls::skip)},
        {"list",
         "array_agg",
         "All values in source order, nulls included.",
         "list(x) = [1, 2, 2, null]",
         {{"T -> [T]", bind_list}}},
        {"arg_min", "argmin min_by", "The first argument where the second is least, or a list of n such.",
         "arg_min(x * 10, x) = 10", arg_extremes(false)},
        {"arg_max", "argmax max_by", "The first argument where the second is greatest, or a list of n such.",
         "arg_max(x, -x, 2) = [1, 2]", arg_extremes(true)},
    };
}

}  // namespace keyline::expr
