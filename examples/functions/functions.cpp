#include "generated/functions.hpp"

#include <stdexcept>

namespace functions {

bool has_owner(std::optional<std::string> user_id, Coupon) { return user_id.has_value(); }

Credit coupon_to_credit(std::optional<std::string> user_id, Coupon coupon) {
    if (coupon.cents < 0) throw std::range_error("coupon " + coupon.code + " is worth less than nothing");
    const auto worth = keyline::Decimal<10, 2>::from_units(coupon.cents);
    return {.member = user_id.value(), .amount = worth * 2, .until = coupon.until};
}

std::optional<keyline::KeyValue<std::optional<std::chrono::sys_days>, Credit>> by_expiry(Credit credit) {
    if (!credit.until) return std::nullopt;
    return {{credit.until, credit}};
}

}  // namespace functions
