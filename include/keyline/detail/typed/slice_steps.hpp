#pragma once

#include <keyline/batch.hpp>
#include <keyline/stream.hpp>

// A slice is a lookup, and then a step that calls its function.
namespace keyline::detail {

struct SliceAccess {
    template <class K, class V>
    static Batch<K, V> batch_of(const Records& in, std::size_t begin, std::size_t end) {
        Batch<K, V> batch;
        batch.entries_.reserve(end - begin);
        for (std::size_t row = begin; row < end; ++row) {
            batch.entries_.push_back({key_in<K>(in, row), rider_in<V>(PackedRows::in(in.values), row)});
            batch.rows_.push_back(static_cast<std::uint32_t>(row));
        }
        return batch;
    }

    template <class K, class V>
    static void emit(Batch<K, V> batch, Expansion<V>& outputs, Failures& failures) {
        for (std::size_t i = 0; i < batch.size(); ++i)
            outputs.from_row(batch.rows_[i], failures, [&] { outputs.add(std::move(batch.entries_[i].value)); });
    }
};

/// `Returned` is `void` for a function that takes an emitter.
template <class K, class V, class F, class Returned, class Emitted, class... Snapshots>
class SliceLogic final : public Logic {
public:
    explicit SliceLogic(const F& f) : f_(f) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        const PackedRows& found = PackedRows::in(in.values);
        SliceRows rows(found, *in.keys);
        Expansion<Emitted> outputs(in.size);
        for (std::size_t begin = 0, end = 1; begin < in.size; begin = end++) {
            while (end < in.size && found.tag(end) != PackedRows::follows_change) ++end;
            Failures unblamed;
            if (run(in, rows, begin, end, outputs, end - begin == 1 ? out.failures : unblamed) || unblamed.empty())
                continue;
            // Which records are bad must not depend on where slices are cut.
            for (std::size_t row = begin; row < end; ++row) run(in, rows, row, row + 1, outputs, out.failures);
        }
        outputs.finish(out);
    }

private:
    /// The parts are those of the tables, and then those of the singletons.
    static constexpr std::size_t part_of(std::size_t snapshot) {
        constexpr std::array<bool, sizeof...(Snapshots)> is_single{std::is_same_v<typename Snapshots::Key, NoKey>...};
        std::size_t before = 0;
        for (std::size_t other = 0; other < is_single.size(); ++other)
            before += std::pair(is_single[other], other) < std::pair(is_single[snapshot], snapshot) ? 1 : 0;
        return before;
    }

    bool run(const Records& in, SliceRows& rows, std::size_t begin, std::size_t end, Expansion<Emitted>& outputs,
             Failures& failures) {
        rows.select(begin, end);
        Batch<K, V> batch = SliceAccess::batch_of<K, V>(in, begin, end);
        const auto call = [&](auto&... emitter) {
            return [&]<std::size_t... Number>(std::index_sequence<Number...>) {
                const std::tuple<Snapshots...> snapshots(Internals::make<Snapshots>(rows, part_of(Number))...);
                return f_(batch, std::get<Number>(snapshots)..., emitter...);
            }(std::index_sequence_for<Snapshots...>{});
        };
        return outputs.from_row(end - 1, failures, [&] {
            if constexpr (std::is_void_v<Returned>) {
                auto emitter = Internals::make<Emitter<Emitted>>(outputs);
                call(emitter);
            } else if constexpr (is_a<Returned, Batch>) {
                SliceAccess::emit(call(), outputs, failures);
            } else {
                for (auto&& output : call()) outputs.add(Emitted(std::forward<decltype(output)>(output)));
            }
        });
    }

    F f_;
};

template <class Returned, class Emitted, class K, class V, Order O, Delivery D, class F, class... Tables>
auto slice_giving(const Stream<K, V, O, D>& entries, F f, const Tables&... tables) {
    std::vector<Link> keyed;
    std::vector<Link> singletons;
    ((std::is_same_v<typename Tables::Key, NoKey> ? singletons : keyed)
         .push_back(packed_table(Internals::parts(tables))),
     ...);
    const Link records =
        packed<K, V, 0>(Internals::link(entries), [](const K& key, const V&, ByteRows*) { return tag_of_key(key); });
    const Link found = look_up_rows(records, keyed, singletons, packed_step<K, typename Tables::Value...>("slice"));

    using Made = SliceLogic<K, V, F, Returned, Emitted, Snapshot<typename Tables::Key, typename Tables::Value>...>;
    constexpr bool sets_keys = is_a<Emitted, KeyValue>;
    const Link made = found.transform({"slice", factory<Logic, Made>(std::move(f)), sets_keys, true}).named_as(found);
    if constexpr (is_a<Returned, Batch>)
        return Internals::make<StreamAfter<Emitted, K, V, O, D>>(made);
    else
        return Internals::make<StreamAfter<Emitted, NoKey, V, Order::none, D>>(
            sets_keys ? made : without_keys<K, Emitted>(made));
}

template <class Given, class K, class V, Order O, Delivery D, class F, class... Tables>
auto slice_of(const Stream<K, V, O, D>& entries, F f, const Tables&... tables) {
    check_copyable<F>();
    if constexpr (!(requires { Tables::bound; } && ...)) {
        static_assert(never<F>,
                      "keyline: a slice takes one batch, and then only tables and singletons; call latest() on a "
                      "stream to make it one");
    } else if constexpr (!((std::is_same_v<typename Tables::Key, K> || std::is_same_v<typename Tables::Key, NoKey>) &&
                           ...)) {
        static_assert(never<F>,
                      "keyline: a slice sees only the keys of its batch, so its tables must have keys of that type; "
                      "for other keys, use lookup_keyed_singleton or lookup");
    } else if constexpr (std::is_invocable_v<F&, Batch<K, V>&,
                                             const Snapshot<typename Tables::Key, typename Tables::Value>&...>) {
        using Returned = std::remove_cvref_t<
            std::invoke_result_t<F&, Batch<K, V>&, const Snapshot<typename Tables::Key, typename Tables::Value>&...>>;
        if constexpr (is_a<Returned, Batch>) {
            return slice_giving<Returned, decltype(Returned::value_type::value)>(entries, std::move(f), tables...);
        } else if constexpr (std::ranges::input_range<Returned>) {
            return slice_giving<Returned, std::ranges::range_value_t<Returned>>(entries, std::move(f), tables...);
        } else {
            static_assert(never<F>,
                          "keyline: the function of a slice must return a kl::Batch or another range, or take a "
                          "kl::Emitter<T>& last");
        }
    } else if constexpr (!std::is_same_v<EmittedBy<Given, F>, Misuse>) {
        return slice_giving<void, EmittedBy<Given, F>>(entries, std::move(f), tables...);
    }
}

template <class Entries>
auto stream_of(const Entries& entries) {
    if constexpr (requires { Entries::bound; }) {
        static_assert(Entries::bound <= Bound::bounded_value,
                      "keyline: a slice's batch is a stream, or a table whose values are fixed; pass a table that "
                      "changes after it, as a snapshot");
        return entries.updates();
    } else {
        return entries;
    }
}

}  // namespace keyline::detail
