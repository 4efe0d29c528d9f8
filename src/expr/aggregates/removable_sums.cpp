#include "expr/aggregates/exact_sum.hpp"
#include "expr/aggregates/removable_fold.hpp"

#include <cmath>

namespace keyline::expr::removable {
namespace {

/// What is not finite is only counted, so that it leaves no trace.
struct FloatSum {
    struct State {
        Int count;
        Int above;  // A NaN counts as both infinities, whose sum it is.
        Int below;
        ExactSum finite;
    };
    static auto parts(auto& state) { return std::tie(state.count, state.above, state.below, state.finite); }
    void move(State& state, const Move& move, Pages& /*pages*/, double value) const {
        state.count += move.sign();
        if (std::isfinite(value)) return state.finite.add(value, move.sign());
        state.above += value < 0 ? 0 : move.sign();
        state.below += value > 0 ? 0 : move.sign();
    }
    double result(Cell cell, const State& state) const {
        constexpr double infinity = std::numeric_limits<double>::infinity();
        if (state.count == 0) return cell.null();
        if (state.above != 0) return state.below != 0 ? std::numeric_limits<double>::quiet_NaN() : infinity;
        if (state.below != 0) return -infinity;
        return is_mean ? state.finite.rounded() / static_cast<double>(state.count) : state.finite.rounded();
    }
    bool is_mean;
};

struct Spread {
    struct State {
        Int count;
        Int not_finite;
        ExactSum values;
        ExactSum squares;
    };
    static auto parts(auto& state) { return std::tie(state.count, state.not_finite, state.values, state.squares); }
    void move(State& state, const Move& move, Pages& /*pages*/, double value) const {
        state.count += move.sign();
        if (std::isfinite(value)) {
            state.values.add(value, move.sign());
            state.squares.add_square(value, move.sign());
        } else {
            state.not_finite += move.sign();
        }
    }
    double result(Risky cell, const State& state) const {
        const Int freedom = state.count - (of_sample ? 1 : 0);
        if (freedom <= 0) return cell.null();
        if (state.count == 1) return 0;
        const double variance = state.not_finite != 0
                                    ? std::numeric_limits<double>::quiet_NaN()
                                    : ExactSum::variance(state.values, state.squares, state.count, freedom);
        return spread_result(cell, variance, takes_root);
    }
    bool of_sample;
    bool takes_root;
};

}  // namespace

Pointer float_sum(bool is_mean) { return of_fold(FloatSum{is_mean}); }
Pointer spread(bool of_sample, bool takes_root) { return of_fold(Spread{of_sample, takes_root}); }

double spread_result(const Risky& cell, double variance, bool takes_root) {
    if (!std::isfinite(variance)) return cell.fail("the variance of these values is not a finite float");
    return takes_root ? std::sqrt(variance) : variance;
}

}  // namespace keyline::expr::removable
