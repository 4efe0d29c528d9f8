#include "expr/aggregates/fold.hpp"
#include "expr/aggregates/stored.hpp"
#include "expr/values/cast.hpp"
#include "expr/values/decimal.hpp"

#include <fmt/core.h>

#include <cmath>

namespace keyline::expr {
namespace {

struct Count {
    struct State {
        Int count;
    };
    static auto parts(auto& state) { return std::tie(state.count); }
    void add(State& state) const { ++state.count; }
    void move(State& state, const Move& move, Pages& /*pages*/) const { state.count += move.sign(); }
    void merge(State& state, const State& from) const { state.count += from.count; }
    Int result(Cell, const State& state) const { return state.count; }
};

/// An exact sum: `low` wraps around, and `wraps` counts how often and in which direction.
template <class T>
struct Total {
    struct State {
        Int count;
        Held<T> low;
        Int wraps;
    };
    static auto parts(auto& state) { return std::tie(state.count, state.low, state.wraps); }

    static void accumulate(State& state, T value) {
        T low = 0;
        if (__builtin_add_overflow(T(state.low), value, &low)) [[unlikely]]
            state.wraps += value < 0 ? -1 : 1;
        state.low = low;
    }
    void add(State& state, T value) const {
        ++state.count;
        accumulate(state, value);
    }
    void move(State& state, const Move& move, Pages& /*pages*/, T value) const {
        if (move.enters()) return add(state, value);
        --state.count;
        T low = 0;
        if (__builtin_sub_overflow(T(state.low), value, &low)) [[unlikely]]
            state.wraps += value < 0 ? 1 : -1;
        state.low = low;
    }
    void merge(State& state, const State& from) const {
        state.count += from.count;
        state.wraps += from.wraps;
        accumulate(state, from.low);
    }
    static long double estimate(const State& state) {
        constexpr long double period = sizeof(T) == sizeof(Int) ? 0x1p64L : 0x1p128L;
        return static_cast<long double>(T(state.low)) + static_cast<long double>(state.wraps) * period;
    }
};

Int128 whole_sum(const Total<Int>::State& state) { return state.low + state.wraps * (Int128{1} << 64); }

struct IntSum : Total<Int> {
    Int result(Risky cell, const State& state) const {
        if (state.count == 0) return cell.null();
        if (state.wraps == 0) [[likely]]
            return state.low;
        return cell.fail(fmt::format("the sum {} overflows int; sum the values as decimal(38,0)", whole_sum(state)));
    }
};

/// Of decimals that fit an int. No number of them can outgrow 38 digits.
struct NarrowSum : Total<Int> {
    Int128 result(Cell cell, const State& state) const {
        if (state.count == 0) return cell.null();
        return whole_sum(state);
    }
};

struct WideSum : Total<Int128> {
    Int128 result(Risky cell, const State& state) const {
        if (state.count == 0) return cell.null();
        if (state.wraps == 0 && decimal::fits(state.low, limit)) return state.low;
        const double about = static_cast<double>(estimate(state)) / std::pow(10.0, cell.type().scale());
        return cell.fail(fmt::format("a sum of about {:g} overflows {}", about, cell.type().to_string()));
    }
    Int128 limit = row::power_of_ten(row::most_decimal_digits);
};

template <class T>
struct ExactMean : Total<T> {
    double result(Cell cell, const typename Total<T>::State& state) const {
        if (state.count == 0) return cell.null();
        return static_cast<double>(Total<T>::estimate(state) / (static_cast<long double>(state.count) * one));
    }
    double one = 1;
};

struct FloatSum {
    struct State {
        Int count;
        double sum;
    };
    static auto parts(auto& state) { return std::tie(state.count, state.sum); }
    void add(State& state, double value) const {
        ++state.count;
        state.sum += value;
    }
    double result(Cell cell, const State& state) const {
        if (state.count == 0) return cell.null();
        return is_mean ? state.sum / static_cast<double>(state.count) : state.sum;
    }
    removable::Pointer removable() const { return removable::float_sum(is_mean); }
    bool is_mean = false;
};

/// Welford's method, which does not lose a small spread around a large mean.
struct Spread {
    struct State {
        Int count;
        double mean;
        double squares;
    };
    static auto parts(auto& state) { return std::tie(state.count, state.mean, state.squares); }
    void add(State& state, double value) const {
        const double before = state.mean;
        state.mean += (value - before) / static_cast<double>(++state.count);
        state.squares += (value - state.mean) * (value - before);
    }
    double result(Risky cell, const State& state) const {
        const Int freedom = state.count - (of_sample ? 1 : 0);
        if (freedom <= 0) return cell.null();
        const double variance = state.count == 1 ? 0 : state.squares / static_cast<double>(freedom);
        return removable::spread_result(cell, variance, takes_root);
    }
    removable::Pointer removable() const { return removable::spread(of_sample, takes_root); }
    bool of_sample;
    bool takes_root;
};

void bind_count(Binding& binding) {
    use_fold<Count>(binding);
    if (binding.arguments.empty()) return;
    Node value = std::move(binding.arguments.front());
    binding.arguments.clear();
    if (binding.distinct) return make_distinct(binding, stored::by_order(std::move(value)));
    // Only whether it is null matters, and a number is likely to be carried for another aggregate anyway.
    const auto presence = [](const Call& call) -> VectorPtr {
        auto out = each_row(call, [](Cell) { return true; });
        inherit_nulls(call.arguments, *out);
        return out;
    };
    const bool is_small = value.kind() == Kind::integer || value.kind() == Kind::floating;
    binding.arguments.push_back(is_small ? std::move(value)
                                         : then(std::move(value), {"presence", Type(Kind::boolean), {presence}}));
}

void bind_count_if(Binding& binding) {
    binding.arguments.front() = convert(std::move(binding.arguments.front()), Type(Kind::integer));
    use_fold<IntSum>(binding);
}

/// Lets `bind` take `distinct`.
Binder or_distinct(Binder bind) {
    return [bind = std::move(bind)](Binding& binding) {
        Node value = binding.arguments.front();
        bind(binding);
        if (binding.distinct) make_distinct(binding, stored::by_order(std::move(value)));
    };
}

/// Whether the argument is of ints, or has been made so.
bool narrow(Binding& binding) {
    Node& value = binding.arguments.front();
    if (value.kind() == Kind::decimal && value.type().precision() > decimal::narrow_digits) return false;
    value = stored::sortable(std::move(value));
    return true;
}

void bind_sum_of_decimals(Binding& binding) {
    binding.step.type = Type::decimal(row::most_decimal_digits, binding.arguments.front().type().scale());
    if (narrow(binding)) return use_fold<NarrowSum>(binding);
    use_fold<WideSum>(binding);
}

void bind_exact_mean(Binding& binding) {
    const auto one = static_cast<double>(row::power_of_ten(binding.arguments.front().type().scale()));
    if (narrow(binding)) return use_fold(binding, ExactMean<Int>{{}, one});
    use_fold(binding, ExactMean<Int128>{{}, one});
}

template <class Fold>
Binder folds(Fold fold) {
    return or_distinct([fold](Binding& binding) { use_fold(binding, fold); });
}

std::vector<Overload> spreads(bool of_sample, bool takes_root) {
    return {{"float -> float", folds(Spread{of_sample, takes_root})}};
}

}  // namespace

removable::Pointer removable::count() { return of_fold(Count{}); }

Functions sum_aggregates() {
    return {
        {"count",
         "",
         "The number of records, or of values that are not null.",
         "count(*) = 4 and count(x) = 3 and count(distinct x) = 2",
         {{"-> int", bind_count}, {"any -> int", bind_count}}},
        {"count_if",
         "countif",
         "The number of records for which a condition holds.",
         "count_if(x > 1) = 2",
         {{"bool -> int", bind_count_if}}},
        {"sum",
         "",
         "The sum. It is exact for ints and decimals; floats add in source order.",
         "sum(x) = 5",
         {{"int -> int", folds(IntSum{})},
          {"decimal -> decimal", or_distinct(bind_sum_of_decimals)},
          {"float -> float", folds(FloatSum{})},
          {"bool -> int", or_distinct(bind_count_if)}}},
        {"avg",
         "mean",
         "The mean.",
         "avg(distinct x) = 1.5",
         {{"int -> float", or_distinct(bind_exact_mean)},
          {"decimal -> float", or_distinct(bind_exact_mean)},
          {"float -> float", folds(FloatSum{true})}}},
        {"stddev", "stddev_samp", "The standard deviation of a sample.", "round(stddev(x), 3) = 0.577",
         spreads(true, true)},
        {"stddev_pop", "", "The standard deviation of a population.", "round(stddev_pop(x), 3) = 0.471",
         spreads(false, true)},
        {"variance", "var_samp", "The variance of a sample.", "round(variance(x), 3) = 0.333", spreads(true, false)},
        {"var_pop", "", "The variance of a population.", "round(var_pop(x), 3) = 0.222", spreads(false, false)},
    };
}

}  // namespace keyline::expr
