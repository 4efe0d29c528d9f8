#pragma once

#include <cmath>
#include <compare>
#include <concepts>
#include <stdexcept>

namespace keyline {

/// A job file's `decimal(Precision,Scale)`: an exact number with `Scale` decimals. Arithmetic that passes 128 bits
/// throws `std::overflow_error`. `Precision` is checked when the number is handed back to the job.
template <int Precision, int Scale>
class Decimal {
public:
    using Units = __int128_t;

    constexpr Decimal() = default;
    /// A whole number.
    constexpr Decimal(std::integral auto whole) : units_(times(whole, ten_to(Scale))) {}
    template <int OtherPrecision, int OtherScale>
        requires(OtherScale <= Scale)
    constexpr explicit(OtherPrecision > Precision) Decimal(Decimal<OtherPrecision, OtherScale> other)
        : units_(times(other.units(), ten_to(Scale - OtherScale))) {}

    /// Units are those of the last decimal: with a scale of 2, 1999 of them are 19.99.
    static constexpr Decimal from_units(Units units) {
        Decimal number;
        number.units_ = units;
        return number;
    }
    /// Rounds half away from zero.
    static Decimal nearest(double value) {
        const double units = std::round(value * static_cast<double>(ten_to(Scale)));
        check(std::abs(units) < 1e38);
        return from_units(static_cast<Units>(units));
    }

    constexpr Units units() const { return units_; }
    constexpr double to_double() const { return static_cast<double>(units_) / static_cast<double>(ten_to(Scale)); }

    constexpr Decimal& operator+=(Decimal other) {
        check(!__builtin_add_overflow(units_, other.units_, &units_));
        return *this;
    }
    constexpr Decimal& operator-=(Decimal other) { return *this += -other; }
    constexpr Decimal operator-() const { return *this * -1; }

    friend constexpr Decimal operator+(Decimal a, Decimal b) { return a += b; }
    friend constexpr Decimal operator-(Decimal a, Decimal b) { return a -= b; }
    friend constexpr Decimal operator*(Decimal a, std::integral auto b) { return from_units(times(a.units_, b)); }
    friend constexpr Decimal operator*(std::integral auto a, Decimal b) { return b * a; }
    friend constexpr std::strong_ordering operator<=>(Decimal a, Decimal b) = default;

private:
    static constexpr void check(bool fits) {
        if (!fits) throw std::overflow_error("a decimal is out of range");
    }
    static constexpr Units ten_to(int exponent) { return exponent == 0 ? 1 : 10 * ten_to(exponent - 1); }
    static constexpr Units times(Units a, Units b) {
        Units product = 0;
        check(!__builtin_mul_overflow(a, b, &product));
        return product;
    }

    Units units_ = 0;
};

}  // namespace keyline
