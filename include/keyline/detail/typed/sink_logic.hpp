#pragma once

#include <keyline/detail/embedding.hpp>
#include <keyline/detail/typed/state.hpp>
#include <keyline/detail/typed/steps.hpp>

// A host's sink, as the core wants it.
namespace keyline::detail {

template <class S>
    requires requires(S& sink) { sink.prepare(std::uint64_t{}); }
auto prepare_sink(S& sink, std::uint64_t number) {
    return sink.prepare(number);
}
template <class S>
    requires(
        !requires(S& sink) { sink.prepare(std::uint64_t{}); } && requires(S& sink) { sink.prepare(); })
auto prepare_sink(S& sink, std::uint64_t) {
    return sink.prepare();
}

template <class S>
struct Writing {
    template <class Given = S, class... Arguments>
    auto operator()(Arguments&&... arguments) const
        -> decltype(std::declval<Given&>().write(std::forward<Arguments>(arguments)...)) {
        return sink.write(std::forward<Arguments>(arguments)...);
    }

    S& sink;
};

template <class S, class K, class V>
concept IsCustomSink = (Takes<Writing<S>, K, V&&> || Takes<Writing<S>, K, V&>) && requires(S& sink) {
    { sink.commit(prepare_sink(sink, 0)) } -> std::same_as<void>;
    { sink.abort() } -> std::same_as<void>;
} && std::is_void_v<decltype(detail::consume(std::declval<Writing<S>&>(), std::declval<K&>(), std::declval<V&>()))>;

template <class K, class V, class Make>
class CustomSinkLogic final : public SinkLogic {
    using S = std::invoke_result_t<Make&>;

public:
    using Token = decltype(prepare_sink(std::declval<S&>(), 0));

    explicit CustomSinkLogic(Make make) : make_(std::move(make)), sink_(make_()) {}

    void write(Records& in, Failures& failures) override {
        const auto input = Input<K, V>::of(in);
        Writing<S> writing{sink_};
        each_row(in.size, failures,
                 [&](std::size_t row) { detail::consume(writing, input.key(row), input.values[row]); });
    }
    std::string prepare(std::uint64_t number) override { return encoded(prepare_sink(sink_, number)); }
    void commit(std::string_view token) override { sink_.commit(read_state<Token>(token)); }
    void abort() override { sink_.abort(); }

private:
    Make make_;
    S sink_;
};

/// Takes a sink, or a function that makes one.
template <class K, class V, class Given>
CustomSinkSpec custom_sink_spec([[maybe_unused]] Given given) {
    if constexpr (!std::is_copy_constructible_v<Given>) {
        static_assert(never<Given>,
                      "keyline: each run gets a copy of the sink; if it cannot be copied, pass a function that makes "
                      "one");
        return {};
    } else if constexpr (!std::is_invocable_v<Given&>) {
        return custom_sink_spec<K, V>([given = std::move(given)] { return given; });
    } else if constexpr (!IsCustomSink<std::invoke_result_t<Given&>, K, V>) {
        static_assert(never<Given>,
                      "keyline: a sink needs the methods `void write(value)` or `void write(key, value)`, `Token "
                      "prepare(std::uint64_t number)`, `void commit(const Token&)` and `void abort()`; for a plain "
                      "function, use for_each");
        return {};
    } else {
        using Made = CustomSinkLogic<K, V, Given>;
        CustomSinkSpec spec{{}, AutomaticEncoding<typename Made::Token>::definition()};
        if constexpr (flaw_of<typename Made::Token>() == Flaw::none)
            spec.make = factory<SinkLogic, Made>(std::move(given));
        return spec;
    }
}

}  // namespace keyline::detail
