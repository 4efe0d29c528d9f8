#include <keyline/detail/typed/regroup.hpp>
#include <keyline/error.hpp>

#include <cmath>
#include <limits>

namespace keyline::detail {

bool FloatSum::add(Extra& sum, double item, int sign) {
    if (!std::isfinite(item)) {
        sum.others[std::isnan(item) ? 2 : item < 0 ? 1 : 0] += sign;
        return true;
    }
    double carried = sign * item;
    std::size_t kept = 0;
    for (double part : sum.parts) {
        if (std::abs(carried) < std::abs(part)) std::swap(carried, part);
        const double rounded = carried + part;
        const double lost = part - (rounded - carried);
        if (lost != 0) sum.parts[kept++] = lost;
        carried = rounded;
    }
    if (!std::isfinite(carried)) throw Error("the sum does not fit in a double");
    sum.parts.resize(kept);
    if (carried != 0) sum.parts.push_back(carried);
    return true;
}

double FloatSum::result(const Extra& sum) {
    using Limits = std::numeric_limits<double>;
    const auto [above, below, nans] = sum.others;
    if (nans != 0 || (above != 0 && below != 0)) return Limits::quiet_NaN();
    if (above != 0 || below != 0) return above != 0 ? Limits::infinity() : -Limits::infinity();
    double total = 0;
    double lost = 0;
    std::size_t left = sum.parts.size();
    while (left != 0 && lost == 0) {
        const double before = total;
        total += sum.parts[--left];
        lost = sum.parts[left] - (total - before);
    }
    // What looked like a tie is none if the smaller parts lean the same way.
    const bool leans = left != 0 && (lost < 0) == (sum.parts[left - 1] < 0);
    return leans && (total + 2 * lost) - total == 2 * lost ? total + 2 * lost : total;
}

}  // namespace keyline::detail
