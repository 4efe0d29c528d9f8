#pragma once

#include <keyline/collections.hpp>
#include <keyline/detail/typed/table_views.hpp>

// Aggregates of a table's rows by another key, which take old rows out again.
//
// An aggregate has a `Value`, and `start()` gives that of an empty group. If its `Extra` is `Nothing`, then `add` and
// `subtract` take `(group, value, item)` and change the value. Otherwise they take `(extra, item)` and say whether the
// value may have changed, which `result(extra)` then gives.
namespace keyline::detail {

/// What a row gives to its group.
template <class G, class Item>
struct Member {
    G group;
    Item item;
};

/// Gives one change for each group that a row leaves or joins.
template <class G, class Item>
class Regrouping final : public Logic {
public:
    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        Output<KeyValue<G, Change<Item>>> output;
        output.reserve(2 * in.size);
        Array<std::uint32_t>& rows = out.rows.emplace();
        Change<Member<G, Item>>* const changes = ValuesOf<Change<Member<G, Item>>>::in(*in.values).data();
        for (std::uint32_t row = 0; row < in.size; ++row) {
            const auto add = [&](Member<G, Item>& member) -> Change<Item>& {
                output.keys.push_back(std::move(member.group));
                auto* const change = new (output.values.data() + rows.size()) Change<Item>;
                rows.push_back(row);
                output.values.set_size(rows.size());
                return *change;
            };
            auto& [before, after] = changes[row];
            const bool stays = before && after && is_same_key(before->group, after->group);
            if (stays && is_same_value(before->item, after->item)) continue;
            Change<Item>* const left = before ? &add(*before) : nullptr;
            if (before) left->old_value.emplace(std::move(before->item));
            if (after) (stays ? *left : add(*after)).new_value.emplace(std::move(after->item));
        }
        output.finish(out);
    }
};

template <class G, class Item, class Aggregate>
class GroupLogic final : public Logic {
public:
    explicit GroupLogic(const TableSetup<Aggregate>& setup) : aggregate_(setup.step), demand_(*setup.demand) {}

    void bind(Pages& pages) override { pages_ = &pages; }

    void apply(Records& in, std::size_t, void* const* states, Produced& out) override {
        const UsePages use(pages_);
        const auto input = Input<G, Change<Item>>::of(in);
        fill_changes<Value>(in.size, out, [&](std::size_t row, Change<Value>& made) {
            try {
                return update(input.key(row), input.values[row], *static_cast<State*>(states[row]), made);
            } catch (...) {
                // A row that was left out could not be told from the others when it is taken out.
                fail_job("in group_by");
            }
        });
    }

private:
    using Value = typename Aggregate::Value;
    using Extra = typename Aggregate::Extra;
    using State = Tallied<Value, Extra>;

    bool update(const G& group, const Change<Item>& change, State& state, Change<Value>& made) {
        const bool was_there = state.count != 0;
        state.count += change.new_value.has_value() - change.old_value.has_value();
        const bool stays = was_there && state.count != 0;
        const bool is_read = demand_ > Demand::keys || (demand_ == Demand::keys && !stays);
        if constexpr (std::is_same_v<Extra, Nothing>) {
            if (is_read && was_there) made.old_value.emplace(state.value);
            if (change.old_value) aggregate_.subtract(group, state.value, *change.old_value);
            if (change.new_value) aggregate_.add(group, state.value, *change.new_value);
        } else {
            bool is_touched = !stays;
            if (change.old_value) is_touched |= aggregate_.subtract(state.extra, *change.old_value);
            if (change.new_value) is_touched |= aggregate_.add(state.extra, *change.new_value);
            if (!is_touched) return false;
            if (was_there) made.old_value.emplace(std::move(state.value));
            if (state.count != 0) state.value = aggregate_.result(state.extra);
        }
        if (state.count == 0) state = State{0, {}, aggregate_.start()};
        if (!is_read || (stays && is_same_value(*made.old_value, state.value))) return false;
        if (state.count != 0) made.new_value.emplace(state.value);
        return true;
    }

    Aggregate aggregate_;
    Demand demand_;
    Pages* pages_ = nullptr;
};

template <class K, class G, class Item, class Aggregate, class Encoding>
auto regrouped_table(const char* name, const TableParts<K, Member<G, Item>>& members, Aggregate aggregate,
                     Encoding encoding) {
    using Value = typename Aggregate::Value;
    using Extra = typename Aggregate::Extra;
    const auto regroup = [] { return std::make_unique<Regrouping<G, Item>>(); };
    const Link moves = members.node->read(Demand::changes).followed().transform({"group_by", regroup, true, true});
    const TableSetup<Aggregate> setup{aggregate};
    KeyedSpec spec{{name, factory<Logic, GroupLogic<G, Item, Aggregate>>(setup)},
                   tallied_spec<G, Extra>(encoding, [start = aggregate.start()] { return start; }),
                   {},
                   read_keys<G>,
                   true};
    const auto node = std::make_shared<TableNode>(moves, std::move(spec), std::nullopt, std::nullopt, setup.demand);
    const auto decode = [encoding](std::string_view bytes) {
        auto state = TalliedEncoding<Value, Extra, Encoding>{encoding}.read(bytes);
        return state.count != 0 ? std::optional<Value>(std::in_place, std::move(state.value)) : std::nullopt;
    };
    return TableParts<G, Value>{node, stored_in<G>(node->running(), decode),
                                state_spec<G, std::optional<Value>>(OptionalEncoding<Value, Encoding>{encoding})};
}

template <class A, class Add, class Subtract>
struct AddAndSubtract {
    using Value = A;
    using Extra = Nothing;

    A start() const { return initial; }
    void add(const auto& group, A& value, const auto& item) { detail::accumulate(adder, group, value, item); }
    void subtract(const auto& group, A& value, const auto& item) { detail::accumulate(subtractor, group, value, item); }

    A initial;
    Add adder;
    Subtract subtractor;
};

struct UncountOne {
    void operator()(std::uint64_t& count, const auto&) const { --count; }
};

template <class T>
struct IntegerSum {
    using Value = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    using Extra = __int128_t;

    static Value start() { return 0; }
    static bool add(Extra& sum, T item) {
        sum += item;
        return true;
    }
    static bool subtract(Extra& sum, T item) {
        sum -= item;
        return true;
    }
    static Value result(Extra sum) {
        if (sum != static_cast<Value>(sum)) throw_error("the sum does not fit in 64 bits");
        return static_cast<Value>(sum);
    }
};

/// Rounds only its result, so that what is taken out leaves no trace.
struct FloatSum {
    using Value = double;
    struct Extra {
        /// They add up to the finite items, do not overlap, and rise in size.
        std::vector<double> parts;
        /// How many items are above every number, below every number, and no number.
        std::array<std::int64_t, 3> others;
    };

    static double start() { return 0; }
    static bool add(Extra& sum, double item) { return add(sum, item, 1); }
    static bool subtract(Extra& sum, double item) { return add(sum, item, -1); }
    static bool add(Extra& sum, double item, int sign);
    static double result(const Extra& sum);
};

enum class OfDistinct : std::uint8_t { least, greatest, count };

/// Keeps how often each item is there.
template <class T, OfDistinct Gives>
struct Distinct {
    using Value = std::conditional_t<Gives == OfDistinct::count, std::uint64_t, T>;
    using Extra = Map<T, std::uint64_t>;

    static Value start() { return {}; }
    static bool add(Extra& counts, const T& item) { return counts.put(item, counts.get(item).value_or(0) + 1); }
    static bool subtract(Extra& counts, const T& item) {
        const std::uint64_t count = counts.get(item).value_or(0);
        return count <= 1 ? counts.erase(item) : counts.put(item, count - 1);
    }
    static Value result(const Extra& counts) {
        if constexpr (Gives == OfDistinct::count)
            return counts.size();
        else
            return (Gives == OfDistinct::least ? counts.front() : counts.back()).first;
    }
};

/// Bytes that sort by falling rank, and then by key.
template <class Rank, class K>
std::string place_of(const Rank& rank, const K& key) {
    check_key<Rank>();
    Array<char> bytes = bytes_of_key(rank);
    for (char& byte : bytes) byte = static_cast<char>(~byte);
    write_key(bytes, key);
    return std::string(stored::view(bytes));
}

template <class V>
struct Top {
    using Value = std::vector<V>;
    using Item = std::pair<std::string, V>;
    struct Extra {
        Map<std::string, V> rows;
        /// The place of the last row in the result, if that is full.
        std::optional<std::string> last;
    };

    static Value start() { return {}; }
    static bool add(Extra& top, const Item& item) {
        top.rows.put(item.first, item.second);
        return !top.last || item.first <= *top.last;
    }
    static bool subtract(Extra& top, const Item& item) {
        top.rows.erase(item.first);
        return !top.last || item.first <= *top.last;
    }
    Value result(Extra& top) const {
        Value best;
        top.last.reset();
        for (auto row = top.rows.begin(); row != top.rows.end() && !top.last; ++row) {
            Item item = *row;
            best.push_back(std::move(item.second));
            if (best.size() == size) top.last = std::move(item.first);
        }
        return best;
    }

    std::size_t size;
};

}  // namespace keyline::detail
