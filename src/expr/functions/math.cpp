#include "expr/function.hpp"
#include "expr/values/decimal.hpp"
#include "expr/values/value_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace keyline::expr {
namespace {

using row::power_of_ten;
using Divide = Int128 (*)(Int128 value, Int128 divisor);

Kernel of_float(double (*function)(double)) {
    return lift([function](double x) { return function(x); });
}

/// A function of floats from 0 up, which `takes_zero` or not.
std::vector<Overload> of_positive(Text name, double (*function)(double), bool takes_zero) {
    return {{"float -> float", lift([=](Risky cell, double x) -> double {
                 if (x < 0 || (x == 0 && !takes_zero))
                     return cell.fail(fmt::format("{}({}) is not defined", name, shown(x)));
                 return function(x);
             })}};
}

std::vector<Overload> logarithms() {
    std::vector<Overload> overloads = of_positive("log", [](double x) { return std::log10(x); }, false);
    overloads.emplace_back("float, float -> float", lift([](Risky cell, double base, double x) -> double {
                               if (!(base <= 0 || base == 1 || x <= 0)) return std::log10(x) / std::log10(base);
                               return cell.fail(fmt::format("log({}, {}) is not defined", shown(base), shown(x)));
                           }));
    return overloads;
}

/// Drops a decimal's digits by `divide`, down to those of the second argument, or none.
Binder drops_digits(Divide divide) {
    return [divide](Binding& binding) {
        const Type from = binding.arguments[0].type();
        const Int wanted = binding.arguments.size() == 1 ? 0 : binding.known(1, "number of decimals").value<Int>();
        const int digits = static_cast<int>(std::clamp<Int>(wanted, -2 * row::most_decimal_digits, from.scale()));
        binding.step.type = Type::decimal(from.precision(), std::max(digits, 0));
        if (from.scale() - digits > row::most_decimal_digits) {
            binding.step.kernel = lift([](Int128) -> Int128 { return 0; });
            return;
        }
        const Int128 divisor = power_of_ten(from.scale() - digits);
        const Int128 factor = power_of_ten(std::max(-digits, 0));
        const Int128 limit = power_of_ten(from.precision());
        binding.step.kernel = lift([=](Risky cell, Int128 value) -> Int128 {
            const Int128 rounded = divide(value, divisor) * factor;
            if (decimal::fits(rounded, limit)) return rounded;
            return cell.fail(fmt::format("rounding to {} decimals overflows {}", digits, cell.type().to_string()));
        });
        binding.step.kernel.can_fail = digits < 0;
    };
}

Int128 divide_down(Int128 value, Int128 divisor) {
    return value < 0 ? decimal::divide(value + 1, divisor) - 1 : decimal::divide(value, divisor);
}
Int128 divide_up(Int128 value, Int128 divisor) { return -divide_down(-value, divisor); }

std::vector<Overload> to_whole(Divide divide, double (*function)(double)) {
    return {{"int -> float", lift([](Int x) { return static_cast<double>(x); })},
            {"decimal -> decimal", drops_digits(divide)},
            {"float -> float", of_float(function)}};
}

std::vector<Overload> to_digits(Divide divide, double (*function)(double)) {
    return {
        {"int -> int", lift([](Int x) { return x; })},
        {"decimal -> decimal", drops_digits(divide)},
        {"float -> float", of_float(function)},
        {"int, int -> int", lift([divide](Risky cell, Int x, Int digits) -> Int {
             if (digits >= 0) return x;
             if (digits < -decimal::narrow_digits) return 0;
             const Int128 unit = power_of_ten(static_cast<int>(-digits));
             const Int128 rounded = divide(x, unit) * unit;
             if (decimal::is_narrow(rounded)) return static_cast<Int>(rounded);
             return cell.fail(fmt::format("round({}, {}) overflows int", x, digits));
         })},
        {"decimal, int -> decimal", drops_digits(divide)},
        {"float, int -> float", lift([function](double x, Int digits) {
             const double unit = std::pow(10.0, std::abs(static_cast<double>(digits)));
             const double rounded = digits < 0 ? function(x / unit) * unit : function(x * unit) / unit;
             if (std::isfinite(rounded)) return rounded;
             return digits < 0 && std::isfinite(x) ? 0 : x;
         })},
    };
}

std::vector<Overload> absolute() {
    return {
        {"int -> int", lift([](Risky cell, Int x) -> Int {
             if (x == std::numeric_limits<Int>::min()) return cell.fail(fmt::format("abs({}) overflows int", x));
             return std::abs(x);
         })},
        {"decimal -> decimal",
         [](Binding& binding) {
             binding.step.type = binding.arguments[0].type();
             binding.step.kernel = lift([](Int128 x) { return x < 0 ? -x : x; });
         }},
        {"float -> float", of_float([](double x) { return std::abs(x); })},
    };
}

}  // namespace

Functions math_functions() {
    return {
        {"abs", "", "A number without its sign.", "abs(-2.5) = 2.5", absolute()},
        {"sign", "", "-1, 0 or 1.", "sign(-2.5) = -1", {{"float -> int", lift([](double x) -> Int {
                                                             return x > 0 ? 1 : x < 0 ? -1 : 0;
                                                         })}}},
        {"round", "", "Rounded to some decimals, by default none, with halves away from zero.",
         "round(2.345, 2) = 2.35", to_digits(decimal::divide_rounding, [](double x) { return std::round(x); })},
        {"trunc", "", "Cut to some decimals, by default none.", "trunc(-2.7) = -2",
         to_digits(decimal::divide, [](double x) { return std::trunc(x); })},
        {"floor", "", "The nearest whole number at or below.", "floor(-2.1) = -3",
         to_whole(divide_down, [](double x) { return std::floor(x); })},
        {"ceil", "ceiling", "The nearest whole number at or above.", "ceil(2.1) = 3",
         to_whole(divide_up, [](double x) { return std::ceil(x); })},
        {"pow",
         "power ^ **",
         "The first to the power of the second.",
         "pow(2, 10) = 1024",
         {{"float, float -> float", lift([](double x, double y) { return std::pow(x, y); })}}},
        {"sqrt", "", "The square root. A negative number fails.", "sqrt(9) = 3",
         of_positive(
             "sqrt", [](double x) { return std::sqrt(x); }, true)},
        {"exp", "", "e to a power.", "exp(0) = 1", {{"float -> float", of_float([](double x) {
                                                         return std::exp(x);
                                                     })}}},
        {"ln", "", "The natural logarithm. A number that is not positive fails.", "ln(1) = 0",
         of_positive(
             "ln", [](double x) { return std::log(x); }, false)},
        {"log", "log10", "The logarithm to base 10, or to the base given first.", "log(1000) = 3", logarithms()},
        {"log2", "", "The logarithm to base 2.", "log2(8) = 3",
         of_positive(
             "log2", [](double x) { return std::log2(x); }, false)},
        {"isnan", "", "Whether a float is NaN.", "isnan('nan'::float)", {{"float -> bool", lift([](double x) {
                                                                              return std::isnan(x);
                                                                          })}}},
        {"isfinite",
         "",
         "Whether a float is neither NaN nor infinite.",
         "not isfinite('inf'::float)",
         {{"float -> bool", lift([](double x) { return std::isfinite(x); })}}},
    };
}

}  // namespace keyline::expr
