#pragma once

#include <keyline/detail/typed/regroup.hpp>

namespace keyline {

/// The rows of a table in the groups that `F` puts them in. Each method gives a table with a value for each group that
/// has a row. When a row changes, its old value is taken out of its old group. A function of a row takes `(value)` or
/// `(group, value)`.
template <class K, class V, Bound B, class F>
class GroupedTable {
    using Grouped = decltype(detail::map_value(std::declval<F&>(), std::declval<const K&>(), std::declval<const V&>()));
    static constexpr bool sets_value = detail::is_a<Grouped, KeyValue>;
    using G = detail::After<typename detail::Parts<Grouped>::Key, Grouped>;
    using Row = std::conditional_t<sets_value, typename detail::Parts<Grouped>::Value, V>;

    template <class Of>
    using ItemOf =
        decltype(detail::map_value(std::declval<Of&>(), std::declval<const G&>(), std::declval<const Row&>()));

public:
    /// Both functions are as that of `Stream::fold`. `subtractor` must undo `adder`, whatever was added in between. If
    /// either throws, the job fails. The options are a serializer and a deserializer.
    template <class A, class Add, class Subtract, class... Options>
    auto fold(A initial, Add adder, Subtract subtractor, Options... options) const {
        static_assert(!detail::has_ttl<Options...>,
                      "keyline: a group goes when its last row does; give kl::ttl to the table that is grouped");
        using Aggregate = detail::AddAndSubtract<A, detail::Bare<Add>, detail::Bare<Subtract>>;
        return aggregate<detail::PromisesOf<Add>::grows>(
            "group_fold", [](const K&, const G&, Row& row) -> Row { return std::move(row); },
            Aggregate{std::move(initial), detail::bare(std::move(adder)), detail::bare(std::move(subtractor))},
            options...);
    }

    auto count() const {
        return aggregate<true>(
            "group_count", [](const K&, const G&, Row&) { return detail::Nothing{}; },
            detail::AddAndSubtract<std::uint64_t, detail::CountOne, detail::UncountOne>{});
    }

    /// Integers give 64 bits, and fail the job if the sum needs more. Floats give the exact sum, rounded once.
    template <class Of = std::identity>
    auto sum(Of of = {}) const {
        using Item = ItemOf<Of>;
        static_assert(std::is_arithmetic_v<Item>,
                      "keyline: sum adds numbers; pass a function that returns one, or use fold(initial, adder, "
                      "subtractor)");
        if constexpr (std::is_floating_point_v<Item>)
            return aggregate<false>("group_sum", item(std::move(of)), detail::FloatSum{});
        else if constexpr (std::is_arithmetic_v<Item>)
            return aggregate<std::is_unsigned_v<Item>>("group_sum", item(std::move(of)), detail::IntegerSum<Item>{});
    }

    // For these, `of` returns a type that could be a key, and its results are compared as keys are.
    template <class Of = std::identity>
    auto min(Of of = {}) const {
        return distinct<detail::OfDistinct::least>("group_min", std::move(of));
    }
    template <class Of = std::identity>
    auto max(Of of = {}) const {
        return distinct<detail::OfDistinct::greatest>("group_max", std::move(of));
    }
    template <class Of = std::identity>
    auto count_distinct(Of of = {}) const {
        return distinct<detail::OfDistinct::count>("group_count_distinct", std::move(of));
    }

    /// A `std::vector` of the `n` rows for which `of` is greatest, from the top down. Ties are in the order of the
    /// rows' keys.
    template <class Of = std::identity>
    auto top(std::size_t n, Of of = {}) const {
        if (n == 0) detail::throw_error("top needs a size of at least 1");
        const auto placed = [of](const K& key, const G& group, Row& row) mutable {
            std::string place = detail::place_of(detail::map_value(of, group, std::as_const(row)), key);
            return std::pair<std::string, Row>(std::move(place), std::move(row));
        };
        return aggregate<false>("group_top", placed, detail::Top<Row>{n});
    }

private:
    friend struct detail::Internals;

    GroupedTable(detail::TableParts<K, V> rows, F group) : rows_(std::move(rows)), group_(std::move(group)) {}

    template <class Of>
    static auto item(Of of) {
        return [of](const K&, const G& group, const Row& row) mutable { return detail::map_value(of, group, row); };
    }

    template <detail::OfDistinct Gives, class Of>
    auto distinct(const char* name, Of of) const {
        return aggregate<(Gives != detail::OfDistinct::least)>(name, item(std::move(of)),
                                                               detail::Distinct<ItemOf<Of>, Gives>{});
    }

    /// `make_item(key, group, row)` gives what is added. `Grows` says that adding never makes the value smaller.
    template <bool Grows, class MakeItem, class Aggregate, class... Options>
    auto aggregate(const char* name, MakeItem make_item, Aggregate aggregate, const Options&... options) const {
        using Member = detail::Member<G, std::invoke_result_t<MakeItem&, const K&, const G&, Row&>>;
        const auto members =
            detail::convert_table(rows_, "group_by", [f = group_, make_item](const K& key, V& value) mutable {
                Grouped grouped = detail::map_value(f, key, std::as_const(value));
                if constexpr (sets_value)
                    return std::optional(Member{grouped.key, make_item(key, grouped.key, grouped.value)});
                else
                    return std::optional(Member{grouped, make_item(key, grouped, value)});
            });
        constexpr Bound bound = B == Bound::bounded        ? B
                                : B > Bound::bounded_value ? Bound::unbounded
                                : Grows                    ? Bound::monotonic_value
                                                           : Bound::monotonic_keys;
        return detail::with_bound<bound>(detail::regrouped_table(
            name, members, std::move(aggregate), detail::encoding_in<typename Aggregate::Value>(options...)));
    }

    detail::TableParts<K, V> rows_;
    F group_;
};

}  // namespace keyline
