#include "expr/function.hpp"
#include "expr/values/cast.hpp"
#include "expr/values/decimal.hpp"
#include "expr/values/interval.hpp"
#include "expr/values/time_part.hpp"
#include "expr/values/value_text.hpp"

#include <fmt/core.h>

#include <cmath>

namespace keyline::expr {
namespace {

constexpr Int least_int = std::numeric_limits<Int>::min();

/// The operator that `compute(a, b, result)` is, which says whether the result fits.
template <class A, class B, class Out, class Compute>
Kernel checked(Text sign, Compute compute) {
    const auto run = [sign, compute](const Call& call) -> VectorPtr {
        return each_row(call, [&call, sign, compute](Risky cell, A a, B b) -> Out {
            Out result{};
            if (compute(a, b, result)) [[likely]]
                return result;
            return cell.fail(overflow_of(call, cell.row(), sign));
        });
    };
    return {run, true};
}

template <class T>
bool store(std::optional<T> value, T& result) {
    if (value) result = *value;
    return value.has_value();
}

/// As in DuckDB, arithmetic on decimals of at most 18 digits gives at most 18, and checks for overflow instead.
void set_decimal_result(Binding& binding, int precision, int scale, Kernel (*make)(Int128 limit)) {
    const int widest = std::max(binding.arguments[0].type().precision(), binding.arguments[1].type().precision());
    const bool stays_narrow = widest <= decimal::narrow_digits && scale < decimal::narrow_digits;
    const int capped = std::min(precision, stays_narrow ? decimal::narrow_digits : row::most_decimal_digits);
    binding.step.type = Type::decimal(capped, scale);
    binding.step.kernel = make(row::power_of_ten(capped));
    binding.step.kernel.can_fail = capped < precision;
}

/// Brings both arguments to one scale.
void align(Binding& binding, const Type& common) {
    for (Node& argument : binding.arguments) {
        if (argument.type().scale() != common.scale()) argument = convert(std::move(argument), common);
    }
}

template <int Sign>
void bind_decimal_sum(Binding& binding) {
    const Type common = *common_type(binding.arguments[0].type(), binding.arguments[1].type());
    set_decimal_result(binding, common.precision() + 1, common.scale(), [](Int128 limit) {
        return checked<Int128, Int128, Int128>(Sign > 0 ? "+" : "-", [limit](Int128 a, Int128 b, Int128& sum) {
            return !__builtin_add_overflow(a, Sign > 0 ? b : -b, &sum) && decimal::fits(sum, limit);
        });
    });
    align(binding, common);
}

void bind_decimal_product(Binding& binding) {
    const Type& a = binding.arguments[0].type();
    const Type& b = binding.arguments[1].type();
    if (a.scale() + b.scale() > row::most_decimal_digits) {
        refuse(binding.place,
               fmt::format("this product would have {} decimals, and a decimal holds 38", a.scale() + b.scale()),
               "round a factor, or cast it to float");
    }
    set_decimal_result(binding, a.precision() + b.precision(), a.scale() + b.scale(), [](Int128 limit) {
        return checked<Int128, Int128, Int128>("*", [limit](Int128 x, Int128 y, Int128& product) {
            return decimal::multiply(x, y, product) && decimal::fits(product, limit);
        });
    });
}

void bind_decimal_remainder(Binding& binding) {
    binding.step.type = *common_type(binding.arguments[0].type(), binding.arguments[1].type());
    align(binding, binding.step.type);
    binding.step.kernel = lift([](Cell cell, Int128 a, Int128 b) -> Int128 {
        if (b == 0) return cell.null();
        const Int128 divisor = b < 0 ? -b : b;
        return a - decimal::divide(a, divisor) * divisor;
    });
}

template <int Sign>
std::vector<Overload> sum_overloads() {
    constexpr Text sign = Sign > 0 ? "+" : "-";
    return {
        {"int, int -> int", checked<Int, Int, Int>(sign,
                                                   [](Int a, Int b, Int& sum) {
                                                       return !(Sign > 0 ? __builtin_add_overflow(a, b, &sum)
                                                                         : __builtin_sub_overflow(a, b, &sum));
                                                   })},
        {"decimal, decimal -> decimal", bind_decimal_sum<Sign>},
        {"float, float -> float", lift([](double a, double b) { return Sign > 0 ? a + b : a - b; })},
        {"date, int -> date",
         checked<Int, Int, Int>(
             sign, [](Int date, Int days, Int& sum) { return is_date(days) && is_date(sum = date + Sign * days); })},
        {"timestamp, interval -> timestamp",
         checked<Int, Interval, Int>(
             sign, [](Int time, Interval by, Int& sum) { return store(shift(time, by, Sign), sum); })},
        {"interval, interval -> interval",
         checked<Interval, Interval, Interval>(
             sign, [](Interval a, Interval b, Interval& sum) { return store(add(a, b, Sign), sum); })},
    };
}

Kernel kernel_of(const std::vector<Overload>& overloads, Text signature) {
    return std::find_if(overloads.begin(), overloads.end(), [&](const Overload& o) { return o.signature == signature; })
        ->kernel;
}

std::vector<Overload> plus() {
    std::vector<Overload> overloads = sum_overloads<1>();
    overloads.emplace_back("int, date -> date", swapped(kernel_of(overloads, "date, int -> date")));
    overloads.emplace_back("interval, timestamp -> timestamp",
                           swapped(kernel_of(overloads, "timestamp, interval -> timestamp")));
    const Binder same = [](Binding& binding) {
        binding.step.type = binding.arguments[0].type();
        binding.step.kernel = {[](const Call& call) { return spread(call.arguments[0], call.size); }};
    };
    for (const Text signature : {"int -> int", "decimal -> decimal", "float -> float"})
        overloads.emplace_back(signature, same);
    return overloads;
}

std::vector<Overload> minus() {
    std::vector<Overload> overloads = sum_overloads<-1>();
    const std::vector<Overload> others{
        {"date, date -> int", lift([](Int a, Int b) { return a - b; })},
        {"timestamp, timestamp -> interval",
         checked<Int, Int, Interval>("-",
                                     [](Int a, Int b, Interval& between) {
                                         Int micros = 0;
                                         if (__builtin_sub_overflow(a, b, &micros)) return false;
                                         between = {0, static_cast<std::int32_t>(micros / row::micros_per_day),
                                                    micros % row::micros_per_day};
                                         return true;
                                     })},
        {"int -> int", lift([](Risky cell, Int a) -> Int {
             if (a == least_int) return cell.fail(fmt::format("-({}) overflows int", a));
             return -a;
         })},
        {"decimal -> decimal",
         [](Binding& binding) {
             binding.step.type = binding.arguments[0].type();
             binding.step.kernel = lift([](Int128 a) { return -a; });
         }},
        {"float -> float", lift([](double a) { return -a; })},
        {"interval -> interval", lift([](Risky cell, Interval a) -> Interval {
             if (const auto negated = add({}, a, -1)) return *negated;
             return cell.fail("the opposite of this interval overflows");
         })},
    };
    overloads.insert(overloads.end(), others.begin(), others.end());
    return overloads;
}

std::vector<Overload> times() {
    const Kernel repeat = checked<Interval, Int, Interval>(
        "*", [](Interval a, Int count, Interval& product) { return store(add({}, a, count), product); });
    const Kernel stretch = checked<Interval, double, Interval>(
        "*", [](Interval a, double factor, Interval& product) { return store(scale(a, factor), product); });
    return {
        {"int, int -> int",
         checked<Int, Int, Int>("*",
                                [](Int a, Int b, Int& product) { return !__builtin_mul_overflow(a, b, &product); })},
        {"decimal, decimal -> decimal", bind_decimal_product},
        {"float, float -> float", lift([](double a, double b) { return a * b; })},
        {"interval, int -> interval", repeat},
        {"int, interval -> interval", swapped(repeat)},
        {"interval, float -> interval", stretch},
        {"float, interval -> interval", swapped(stretch)},
    };
}

Kernel float_quotient() {
    return lift([](Cell cell, double a, double b) -> double {
        if (b == 0) return cell.null();
        return a / b;
    });
}

Kernel interval_quotient() {
    return lift([](Risky cell, Interval a, double divisor) -> Interval {
        if (divisor == 0) return cell.null();
        if (const auto quotient = scale(a, 1 / divisor)) return *quotient;
        return cell.fail(fmt::format("an interval divided by {} overflows", shown(divisor)));
    });
}

void bind_int_quotient(Binding& binding) {
    binding.step.kernel = lift([](Risky cell, Int a, Int b) -> Int {
        if (b == 0) return cell.null();
        if (b == -1 && a == least_int) return cell.fail(fmt::format("{} // -1 overflows int", a));
        return a / b;
    });
    const Node& divisor = binding.arguments[1];
    binding.step.kernel.can_fail = !divisor.is_constant() || divisor.value<Int>() == -1;
}

std::vector<Overload> remainder() {
    return {
        {"int, int -> int", lift([](Cell cell, Int a, Int b) -> Int {
             if (b == 0) return cell.null();
             return b == -1 ? 0 : a % b;
         })},
        {"decimal, decimal -> decimal", bind_decimal_remainder},
        {"float, float -> float", lift([](Cell cell, double a, double b) -> double {
             if (b == 0) return cell.null();
             return std::fmod(a, b);
         })},
    };
}

Kernel left_shift() {
    return checked<Int, Int, Int>("<<", [](Int a, Int bits, Int& result) {
        if (a < 0 || bits < 0) return false;
        if (bits > 62) return a == 0;
        return !__builtin_mul_overflow(a, Int{1} << bits, &result);
    });
}

}  // namespace

Functions arithmetic_functions() {
    return {
        {"+", "", "The sum, or a later time.", "date '2026-01-31' + interval '1 month' = '2026-02-28'", plus()},
        {"-", "", "The difference, an earlier time, or the opposite.", "0.3 - 0.1 = 0.2", minus()},
        {"*", "", "The product.", "1.5 * 2 = 3", times()},
        {"/",
         "",
         "The quotient, as a float. Null for a divisor of zero.",
         "7 / 2 = 3.5",
         {{"float, float -> float", float_quotient()}, {"interval, float -> interval", interval_quotient()}}},
        {"//",
         "",
         "The quotient of ints, towards zero. For other numbers, the same as `/`.",
         "-7 // 2 = -3",
         {{"int, int -> int", bind_int_quotient}, {"float, float -> float", float_quotient()}}},
        {"%", "mod", "The remainder, with the sign of the dividend.", "-7 % 2 = -1", remainder()},
        {"&", "", "The bits that both have.", "6 & 3 = 2", {{"int, int -> int", lift([](Int a, Int b) {
                                                                 return a & b;
                                                             })}}},
        {"|", "", "The bits that either has.", "6 | 3 = 7", {{"int, int -> int", lift([](Int a, Int b) {
                                                                  return a | b;
                                                              })}}},
        {"<<", "", "The bits, moved up.", "3 << 2 = 12", {{"int, int -> int", left_shift()}}},
        {">>", "", "The bits, moved down.", "12 >> 2 = 3", {{"int, int -> int", lift([](Int a, Int bits) {
                                                                 return bits < 0 || bits > 63 ? 0 : a >> bits;
                                                             })}}},
    };
}

}  // namespace keyline::expr
