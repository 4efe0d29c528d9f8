#pragma once

#include <keyline/detail/typed/source_logic.hpp>
#include <keyline/input.hpp>
#include <keyline/running.hpp>
#include <keyline/service.hpp>
#include <keyline/stream.hpp>

namespace keyline {

/// A graph of sources, operators and sinks. Build it on one thread. Once it has been started it cannot be changed, but
/// it can be run again. Copies, and the handles that come from it, all refer to the same job.
class Job {
public:
    explicit Job(std::string name);

    /// The records `f(0)` to `f(count - 1)`, in that order, each a value or a `KeyValue`. Any shard may make any of
    /// them, and may do so again after a crash, so `f` has to depend on its argument alone.
    template <class F>
    auto generate(std::uint64_t count, F f) const {
        detail::check_copyable<F>();
        if constexpr (!std::is_invocable_v<F&, std::uint64_t>) {
            static_assert(detail::never<F>,
                          "keyline: the function of generate must take the record's index, a std::uint64_t");
            return detail::Internals::make<Stream<NoKey, detail::Misuse>>(detail::Link{});
        } else {
            using Result = std::remove_cvref_t<std::invoke_result_t<F&, std::uint64_t>>;
            using Parts = detail::Parts<Result>;
            const detail::GeneratorSpec::Fill fill = [f = std::move(f)](std::uint64_t first, std::size_t size,
                                                                        detail::Produced& out) mutable {
                detail::Filler<Result, false>::fill(size, out, [&f, first](std::size_t row) { return f(first + row); });
            };
            return detail::Internals::make<Stream<detail::After<typename Parts::Key, NoKey>, typename Parts::Value>>(
                detail::Link::generate(plan_, count, detail::bytes_of_record<Result>, fill,
                                       !detail::IsKept<typename Parts::Key>));
        }
    }

    /// The elements of a range of values or of `KeyValue`s. They are copied now.
    template <class Range>
    auto from_range(Range&& range) const {
        using Element = std::iter_value_t<std::ranges::iterator_t<Range>>;
        const auto elements = std::make_shared<std::vector<Element>>();
        for (auto&& element : range) elements->push_back(std::forward<decltype(element)>(element));
        return generate(elements->size(),
                        [elements](std::uint64_t index) -> Element { return std::as_const(*elements)[index]; });
    }
    template <class T>
    auto from_range(std::initializer_list<T> elements) const {
        return from_range(std::span(elements));
    }

    /// Records that are pushed to the result. Give it weaker markers if whoever pushes may reorder or repeat them.
    template <class K, class V, Order O = Order::total, Delivery D = Delivery::exactly_once>
    Input<K, V, O, D> input() const {
        return detail::Internals::make<Input<K, V, O, D>>(plan_);
    }

    /// The records that the coroutine `f(position, Outlet<T, Position>&)` emits, until it returns. It runs on one
    /// shard, from `start`, or from the position that came with the last record before the checkpoint. If it throws,
    /// the job fails.
    template <class Start, class F>
    auto source(Start start, F f, std::optional<Endless> never_ends = {}) const {
        return source_for(std::move(start), std::move(f), never_ends.has_value(), detail::outlet_of<F>());
    }

    /// The records of a file, of the files that a pattern matches, or of standard input for `-`. Nothing is opened
    /// until the job starts. Throws `Error` if the format does not suit `V`.
    template <class V>
    Stream<NoKey, V> read(const std::string& address, const Format& format = {}) const {
        return read<V>(Live{address}, format);
    }

    /// The same, with the key from the field that `format.key` names. If a record may lack it, make `K` a
    /// `std::optional`.
    template <class K, class V>
    Stream<K, V> read(const std::string& address, const Format& format = {}) const {
        return read<K, V>(Live{address}, format);
    }

    /// Records that carry their keys. If they may be tombstones, make `V` a `std::optional`.
    template <class K, class V>
    Stream<K, V> read(const std::string& address, const Formats& formats) const {
        return read_keyed<K, V>(address, formats);
    }

    /// The same three, for followed files, or with other options of a live source.
    template <class V>
    Stream<NoKey, V> read(const Live& source, const Format& format = {}) const {
        detail::check_value<V>();
        return detail::Internals::make<Stream<NoKey, V>>(
            detail::read_records(plan_, source, format, {}, detail::describe_column<V, false, true>()));
    }
    template <class K, class V>
    Stream<K, V> read(const Live& source, const Format& format = {}) const {
        if constexpr (std::is_same_v<K, NoKey>)
            return read<V>(source, format);
        else
            return read_keyed<K, V>(source, format);
    }
    template <class K, class V>
    Stream<K, V> read(const Live& source, const Formats& formats) const {
        return read_keyed<K, V>(source, formats);
    }

    /// The messages of a topic, which are in order only within each partition. Make `K` a `std::optional` if they may
    /// lack a key, and `V` if they may be tombstones.
    template <class K, class V>
    Stream<K, V, Order::per_key> read(const Topic& topic, const Formats& formats = {}) const {
        return read_keyed<K, V, Order::per_key>(topic, formats);
    }
    /// Their values alone.
    template <class V>
    Stream<NoKey, V, Order::none> read(const Topic& topic, const Format& format = {}) const {
        detail::check_value<V>();
        return detail::Internals::make<Stream<NoKey, V, Order::none>>(
            detail::read_records(plan_, topic, format, {}, detail::describe_column<V, false, true>()));
    }

    /// The table whose changes the records are, keyed as by `read`.
    template <class K, class V>
    Table<K, V> read_table(const detail::Address& address, Envelope envelope, const Format& format = {}) const {
        return detail::Internals::make<Table<K, V>>(detail::read_table<K, V>(plan_, address, {format, envelope}));
    }
    template <class K, class V>
    Table<K, V> read_table(const detail::Address& address, Envelope envelope, const Formats& formats) const {
        return detail::Internals::make<Table<K, V>>(detail::read_table<K, V>(plan_, address, {formats, envelope}));
    }

    /// Calls `f` now, with the `Requests<Request>`. It returns their responses under the same keys: a table whose
    /// values are fixed, or a stream, of which each key's first record counts.
    template <class Request, class F>
    auto serve(F f, const ServiceOptions& options = {}) const {
        using Response = detail::ResponseOf<Request, F>;
        detail::check_value<Request>();
        const detail::ServiceEnds ends{plan_, detail::TypedCalls<Request, Response>::make, nullptr, {}, options};
        return detail::Internals::make<Service<Request, Response>>(ends, f, std::nullopt);
    }
    /// The same, but it also answers each POST to `http://HOST:PORT/PATH`, which may be given as a `Live`. Throws
    /// `Error` if the formats do not suit the types.
    template <class Request, class F>
    auto serve(const detail::Address& address, F f, const ServiceOptions& options = {}) const {
        using Response = detail::ResponseOf<Request, F>;
        detail::check_value<Request>();
        const detail::ServiceEnds ends{plan_, detail::TypedCalls<Request, Response>::make, &address,
                                       detail::describe_column<Request, false, true>(), options};
        return detail::Internals::make<Service<Request, Response>>(ends, f,
                                                                   detail::describe_column<Response, false, false>());
    }

    /// Returns at once. Throws `Error`, having changed nothing, if the job cannot start.
    [[nodiscard]] RunningJob start(const RunOptions& options = {}) const;

    /// Runs the job to its end. Throws `Error` if it fails.
    Summary run(const RunOptions& options = {}) const;

private:
    friend struct detail::Internals;

    template <class Start, class F, class T, class Position>
        requires detail::IsSourceFunction<F, T, Position> && std::is_convertible_v<Start, Position>
    auto source_for(Start start, F f, bool is_endless, Outlet<T, Position>*) const {
        using Parts = detail::Parts<T>;
        return detail::Internals::make<Stream<detail::After<typename Parts::Key, NoKey>, typename Parts::Value>>(
            detail::Link::coroutine(plan_, detail::source_spec<T>(Position(std::move(start)), std::move(f), is_endless),
                                    !detail::IsKept<typename Parts::Key>));
    }
    template <class Start, class F>
    auto source_for(const Start&, const F&, bool, void*) const {
        static_assert(detail::never<F>,
                      "keyline: source takes a first position, and a coroutine that takes (Position, kl::Outlet<T, "
                      "Position>&) with no auto and returns kl::Task<>");
        return detail::Internals::make<Stream<NoKey, detail::Misuse>>(detail::Link{});
    }

    template <class K, class V, Order O = Order::total>
    Stream<K, V, O> read_keyed(const detail::Address& address, const detail::Spelling& spelling) const {
        detail::check_key<K>();
        detail::check_value<V>();
        return detail::Internals::make<Stream<K, V, O>>(
            detail::read_records(plan_, address, spelling, detail::describe_column<K, true, true>(),
                                 detail::describe_column<V, false, true>()));
    }

    std::shared_ptr<detail::Plan> plan_;
};

}  // namespace keyline
