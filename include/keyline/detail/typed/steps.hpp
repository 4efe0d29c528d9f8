#pragma once

#include <keyline/detail/typed/loops.hpp>
#include <keyline/emitter.hpp>

// The few kinds of `Logic` that all record-by-record operators are made of. Each takes a step, which `Input::run`
// calls.
namespace keyline::detail {

template <class K, class V, class S, class Step>
using StepResult = decltype(std::declval<Input<K, V, S>>().run(std::declval<Step&>(), 0));

template <class Step>
class StepLogic : public Logic {
public:
    using Function = Step;
    static constexpr bool expands = false;
    static constexpr bool is_sink = false;

    explicit StepLogic(const Step& step) : step(step) {}

protected:
    Step step;
};

/// The step returns a value or a `KeyValue`.
template <class K, class V, class S, class Step>
class MapLogic final : public StepLogic<Step> {
public:
    using Result = StepResult<K, V, S, Step>;

    using StepLogic<Step>::StepLogic;

    void apply(Records& in, std::size_t, void* const* states, Produced& out) override {
        const auto input = Input<K, V, S>::of(in, states);
        if constexpr (std::is_same_v<Result, V> && Flat<V>) {
            in_place(input.keys, input.values, states, in.size, out.failures);
        } else {
            Filler<Result, false>::fill(in.size, out,
                                        [this, input](std::size_t row) { return input.run(this->step, row); });
        }
    }

private:
    void in_place(Unaliased<const K> keys, V* __restrict values, void* const* __restrict states, std::size_t size,
                  Failures& failures) {
        const Input<K, V, S> input{keys, values, states};
        each_row(size, failures, [&](std::size_t row) {
            const V result = input.run(this->step, row);
            new (values + row) V(result);
        });
    }
};

/// The step returns an optional value or `KeyValue`.
template <class K, class V, class S, class Step>
class FilterMapLogic final : public StepLogic<Step> {
public:
    using Result = typename StepResult<K, V, S, Step>::value_type;

    using StepLogic<Step>::StepLogic;

    void apply(Records& in, std::size_t, void* const* states, Produced& out) override {
        const auto input = Input<K, V, S>::of(in, states);
        Filler<Result, true>::fill(in.size, out, [this, input](std::size_t row) { return input.run(this->step, row); });
    }
};

/// The step returns whether to keep the record.
template <class K, class V, class S, class Step>
class FilterLogic final : public StepLogic<Step> {
public:
    using Result = Kept;

    using StepLogic<Step>::StepLogic;

    void apply(Records& in, std::size_t, void* const* states, Produced& out) override {
        Array<std::uint32_t>& rows = out.rows.emplace(in.size);
        rows.resize(select(Input<K, V, S>::of(in, states), in.size, rows.data(), out.failures));
    }

private:
    std::size_t select(Input<K, V, S> input, std::size_t size, std::uint32_t* __restrict rows, Failures& failures) {
        std::size_t count = 0;
        each_row(size, failures, [&](std::size_t row) {
            rows[count] = static_cast<std::uint32_t>(row);  // Written either way, as a branch could not be predicted.
            count += input.run(this->step, row);
        });
        return count;
    }
};

/// The step returns nothing. Unless it is a sink's, its records pass on.
template <class K, class V, class S, class Step, bool IsSink>
class VisitLogic final : public StepLogic<Step> {
public:
    using Result = Kept;
    static constexpr bool is_sink = IsSink;

    using StepLogic<Step>::StepLogic;

    void apply(Records& in, std::size_t, void* const* states, Produced& out) override {
        const auto input = Input<K, V, S>::of(in, states);
        visit(input.keys, input.values, states, in.size, out.failures);
        if constexpr (IsSink) out.rows.emplace();
    }

private:
    void visit(Unaliased<const K> keys, Unaliased<V> values, void* const* __restrict states, std::size_t size,
               Failures& failures) {
        const Input<K, V, S> input{keys, values, states};
        each_row(size, failures, [&](std::size_t row) { input.run(this->step, row); });
    }
};

/// The step emits through an `Emitter<Emitted>`.
template <class K, class V, class S, class Step, class Emitted>
class ExpandLogic final : public StepLogic<Step> {
public:
    using Result = Emitted;
    static constexpr bool expands = true;

    using StepLogic<Step>::StepLogic;

    void apply(Records& in, std::size_t begin, void* const* states, Produced& out) override {
        const auto input = Input<K, V, S>::of(in, states);
        // The states of all remaining rows are looked up again for each call, so a keyed step pauses less often.
        const std::size_t enough =
            (std::is_same_v<S, Stateless> ? 1 : 4) * (in.size > batch_rows ? in.size : batch_rows);
        Expansion<Emitted> outputs(in.size - begin);
        auto emitter = Internals::make<Emitter<Emitted>>(outputs);
        std::size_t row = begin;
        for (; row < in.size && outputs.size() < enough; ++row) {
            outputs.from_row(row, out.failures, [&] { input.run(this->step, row, emitter); });
        }
        if (row < in.size) out.resume_at = row;
        outputs.finish(out);
    }
};

/// The step returns the record's time.
template <class K, class V, class Step>
class TimeLogic final : public StepLogic<Step> {
public:
    using Result = Kept;

    using StepLogic<Step>::StepLogic;

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        in.times.resize(in.size);
        stamp(Input<K, V>::of(in), in.size, in.times.data(), out.failures);
    }

private:
    void stamp(Input<K, V> input, std::size_t size, Micros* __restrict times, Failures& failures) {
        each_row(size, failures, [&](std::size_t row) { times[row] = input.run(this->step, row); });
    }
};

/// Makes a `Made` of a copy of `argument` for each shard.
template <class Base, class Made, class Argument>
auto factory(Argument argument) {
    return [argument = std::move(argument)] { return std::unique_ptr<Base>(new Made(argument)); };
}

}  // namespace keyline::detail
