#include "generated/functions.hpp"

#include <stdexcept>

namespace functions {

using keyline::KeyValue;

Everything same(Everything all) { return all; }

Everything spoil(Everything all) {
    if (all.count == 1) all.text = "\xFF";
    if (all.count == 2) all.extra = "{";
    if (all.count == 3) all.items.assign(2, {.price = 100'000'000});
    if (all.count == 4) all.day += std::chrono::days(3'000'000);
    if (all.count == 5) all.money = all.money * 1'000'000;
    if (all.count == 6) throw 6;
    if (all.count == 7) all.extra = " [1, 2] ";
    return all;
}

Type名前 delete_(Type名前 this_) {
    Class& odd = this_.名前;
    odd.new_ = odd.errno_ + odd.user_id + odd._id + odd.id + odd._2nd + odd.größe + odd.名前 + odd.std_ + odd.a_b_c;
    return this_;
}

bool is_odd(Number number) { return number.n % 2 != 0; }

std::optional<Number> halve(Number number) {
    if (is_odd(number)) return std::nullopt;
    return Number{number.n / 2};
}

Number square(Number number) {
    if (number.n == 13) throw std::runtime_error("13 is unlucky");
    return {number.n * number.n};
}

std::vector<Number> count_to(Number number) {
    if (number.n == 13) throw std::runtime_error("13 is unlucky");
    std::vector<Number> all;
    for (std::int64_t n = 1; n <= number.n; ++n) all.push_back({n});
    return all;
}

KeyValue<std::optional<std::int64_t>, Number> by_last_digit(Number number) { return {number.n % 10, number}; }

std::vector<KeyValue<std::optional<ByDigitsKey>, std::int64_t>> by_digits(Number number,
                                                                          std::optional<std::int64_t> old) {
    std::vector<KeyValue<std::optional<ByDigitsKey>, std::int64_t>> all;
    for (const char digit : std::to_string(number.n)) all.push_back({ByDigitsKey{digit - '0', old}, number.n});
    return all;
}

std::optional<KeyValue<std::optional<std::int64_t>, Number>> add_key(std::optional<std::int64_t> key, Number number) {
    if (key == 7) return std::nullopt;
    return {{key == 3 ? std::nullopt : key, {number.n + key.value_or(-1)}}};
}

TotalOutput total(TotalOrder order) {
    keyline::Decimal<12, 3> sum;
    for (const TotalOrderItemsItem& item : order.items) sum += item.price;
    return {sum - keyline::Decimal<3, 1>::from_units(5), keyline::Decimal<10, 2>::nearest(sum.to_double() / 10),
            sum > 100};
}

}  // namespace functions
