#pragma once

#include <keyline/detail/typed/table_node.hpp>
#include <keyline/running.hpp>

namespace keyline {

template <class K, class V>
class Stream;

/// What may still happen to the entries of a table. Each bound promises all that the later ones do.
enum class Bound : std::uint8_t {
    bounded,          ///< Keys and values are fixed.
    bounded_value,    ///< Keys appear, and a value is fixed once it is there.
    monotonic_value,  ///< Keys appear, and values only grow.
    monotonic_keys,   ///< Keys appear, and values change.
    unbounded,        ///< Keys appear and vanish, and values change.
};

namespace detail {

/// What the handle of a table holds, whatever its bound.
template <class K, class V>
struct TableParts {
    std::shared_ptr<TableNode> node;
    /// Gives a key's value from the stored state of the fold that the table comes from.
    std::function<std::optional<V>(const K& key, std::string_view state)> value_of;
    /// How to keep an optional value, where that is known from the fold, which may have been given a serializer.
    StateSpec state;
};

}  // namespace detail

/// One value per key. Its functions take `(value)` or `(key, value)`. They are also called on old values, so they must
/// give the same result each time.
template <class K, class V, Bound B>
class KeyedSingleton {
    static constexpr Bound filtered = B <= Bound::bounded_value ? B : Bound::unbounded;

public:
    using Key = K;
    using Value = V;
    static constexpr Bound bound = B;

    explicit KeyedSingleton(detail::TableParts<K, V> parts) : parts_(std::move(parts)) {}

    /// Forgets some of what is known.
    template <Bound Stronger>
        requires(Stronger < B)
    KeyedSingleton(KeyedSingleton<K, V, Stronger> other) : parts_(std::move(other.parts_)) {}

    /// Names the operator in messages, and its state in checkpoints.
    KeyedSingleton name(std::string name) const& { return KeyedSingleton(*this).name(std::move(name)); }
    KeyedSingleton name(std::string name) && {
        parts_.node->rename(std::move(name));
        return std::move(*this);
    }

    /// Each change, with its old and new value together.
    Stream<K, Change<V>> changes() const { return read(detail::Demand::changes); }

    /// Each new value. A key that vanishes gives nothing.
    Stream<K, V> updates() const {
        return read(detail::Demand::new_values).filter_map([](Change<V>&& change) {
            return std::move(change.new_value);
        });
    }

    /// Each key's value when input ends, in key order. Called on a fold that nothing else holds, as in
    /// `stream.count().final()`, it computes no running values.
    auto final() const& { return finish(false); }
    auto final() && { return finish(parts_.node.use_count() == 1); }

    template <class F>
    auto map(F f) const {
        constexpr Bound derived = B == Bound::monotonic_value ? Bound::monotonic_keys : B;
        return derive<derived>("map", detail::Demand::new_values, [f](const K& key, V& value) mutable {
            return std::optional<decltype(detail::map_value(f, key, value))>(std::in_place,
                                                                             detail::map_value(f, key, value));
        });
    }

    /// A key whose value stops passing vanishes.
    template <class F>
    auto filter(F f) const {
        return derive<filtered>("filter", detail::Demand::changes, [f](const K& key, V& value) mutable {
            return detail::passes(f, key, value) ? std::optional<V>(std::in_place, std::move(value)) : std::nullopt;
        });
    }

    /// `f` returns a `std::optional`.
    template <class F>
    auto filter_map(F f) const {
        return derive<filtered>("filter_map", detail::Demand::changes,
                                [f](const K& key, V& value) mutable { return detail::map_optional(f, key, value); });
    }

    /// Calls `f` on each new value.
    template <class F>
    KeyedSingleton inspect(F f) const {
        auto look = [f](const K& key, const Change<V>& change) mutable {
            if (change.new_value) detail::call(f, key, *change.new_value);
        };
        using Logic = detail::VisitLogic<K, Change<V>, detail::Stateless, decltype(look), false>;
        return KeyedSingleton(
            {add_step<Logic>("inspect", detail::Demand::new_values, look), parts_.value_of, parts_.state});
    }

private:
    template <class, class, Bound>
    friend class KeyedSingleton;
    friend class RunningJob;

    Stream<K, Change<V>> read(detail::Demand demand) const { return Stream<K, Change<V>>(parts_.node->read(demand)); }

    template <class Logic, class Step>
    std::shared_ptr<detail::TableNode> add_step(const char* name, detail::Demand demand, Step step) const {
        const detail::Link link =
            parts_.node->read(demand).transform({name, detail::factory<detail::Logic, Logic>(std::move(step))});
        return std::make_shared<detail::TableNode>(link, parts_.node);
    }

    /// `convert(key, value)` gives the new table's value, if it has one.
    template <Bound Derived, class Convert>
    auto derive(const char* name, detail::Demand demand, Convert convert) const {
        using Result = typename std::invoke_result_t<Convert&, const K&, V&>::value_type;
        static_assert(!detail::is_a<Result, KeyValue>,
                      "keyline: a table has one value per key, so its keys cannot change; return a plain value, or "
                      "call updates() first");
        auto step = [convert](const K& key, Change<V>& change) mutable {
            return detail::convert_change(convert, key, change);
        };
        using Logic = detail::FilterMapLogic<K, Change<V>, detail::Stateless, decltype(step)>;
        detail::TableParts<K, Result> parts{add_step<Logic>(name, demand, step)};
        parts.value_of = [convert, value_of = parts_.value_of](const K& key, std::string_view state) {
            std::optional<V> value = value_of(key, state);
            return value ? Convert(convert)(key, *value) : std::nullopt;
        };
        if constexpr (std::is_same_v<Result, V>) parts.state = parts_.state;
        return KeyedSingleton<K, Result, Derived>(std::move(parts));
    }

    KeyedSingleton<K, V, Bound::bounded> finish(bool is_last_reader) const {
        using Aggregator = detail::FoldAggregator<K, Change<V>, detail::LastValue<V>, detail::AsChange>;
        detail::WindowSpec last;
        last.name = "final";
        last.make = detail::factory<detail::Aggregator, Aggregator>(detail::LastValue<V>{});
        last.state = parts_.state;
        if constexpr (detail::flaw_of<V>() == detail::Flaw::none) {
            if (!last.state.type)
                last.state = detail::state_spec<K, std::optional<V>>(detail::AutomaticEncoding<std::optional<V>>{});
        }
        return KeyedSingleton<K, V, Bound::bounded>(
            {parts_.node->final(is_last_reader, std::move(last)), {}, parts_.state});
    }

    detail::TableParts<K, V> parts_;
};

template <class K, class V>
using Table = KeyedSingleton<K, V, Bound::unbounded>;

/// One value, which is absent until the first record.
template <class T, Bound B = Bound::unbounded>
using Singleton = KeyedSingleton<NoKey, T, B>;

namespace detail {

/// The table of a `Fold` or a `Reduce`.
template <class K, class V, Bound B, class Folding, class... Options>
auto fold_table(const char* name, const Link& input, Folding folding, const Options&... options) {
    using Value = typename Folding::Value;
    using Logic = TableLogic<K, V, Folding>;
    check_value<Value>();
    const auto encoding = encoding_in<Value>(options...);
    const OptionalEncoding<Value, std::remove_const_t<decltype(encoding)>> optional{encoding};
    TableParts<K, Value> parts{nullptr, [optional](const K&, std::string_view state) { return optional.read(state); },
                               state_spec<K, std::optional<Value>>(optional)};
    const auto demand = std::make_shared<Demand>(Demand::nothing);
    KeyedSpec running{
        {name, factory<detail::Logic, Logic>(typename Logic::Setup{folding, demand})}, parts.state, {}, read_keys<K>};
    parts.node =
        std::make_shared<TableNode>(input, std::move(running), ttl_in(options...),
                                    window_spec<K, V, AsChange>(name, {}, std::move(folding), encoding), demand);
    return KeyedSingleton<K, Value, has_ttl<Options...> ? Bound::unbounded : B>(std::move(parts));
}

}  // namespace detail

template <class Keyed>
std::optional<typename Keyed::Value> RunningJob::get(const Keyed& table, const typename Keyed::Key& key) const {
    static_assert(Keyed::bound != Bound::bounded,
                  "keyline: the result of final() keeps no state to read; pass the table that final() was called on");
    detail::Array<char> bytes;
    detail::write_key(bytes, key);
    const std::optional<std::string> state =
        get_encoded(table.parts_.node->state_node(graph_), detail::stored::view(bytes));
    return state ? table.parts_.value_of(key, *state) : std::nullopt;
}

}  // namespace keyline
