#include "expr/values/compare.hpp"

#include "expr/values/interval.hpp"

#include <algorithm>
#include <cmath>

namespace keyline::expr {
namespace {

template <class T>
int order_of(T a, T b) {
    return static_cast<int>(a > b) - static_cast<int>(a < b);
}

int order_of(double a, double b) {
    if (std::isunordered(a, b)) [[unlikely]]
        return order_of(std::isnan(a), std::isnan(b));
    return order_of<double>(a, b);
}

int order_of(Text a, Text b) { return order_of(a.compare(b), 0); }
int order_of(Interval a, Interval b) { return order_of(length_of(a), length_of(b)); }

template <class T>
Kernel compare_values(Outcomes outcomes) {
    return lift([bits = static_cast<int>(outcomes)](T a, T b) -> Bool { return (bits >> (order_of(a, b) + 1)) & 1; });
}

Kernel compare_nested(Outcomes outcomes) {
    return {[bits = static_cast<int>(outcomes)](const Call& call) -> VectorPtr {
        auto out = each_row(call, [&](Cell cell) -> Bool {
            return (bits >> (order(call[0], at(call[0], cell.row()), call[1], at(call[1], cell.row())) + 1)) & 1;
        });
        inherit_nulls(call.arguments, *out);
        return out;
    }};
}

int order_lists(const Vector& a, ListRange list_a, const Vector& b, ListRange list_b) {
    for (std::uint32_t i = 0; i < std::min(list_a.size, list_b.size); ++i) {
        if (const int found = order(a, list_a.begin + i, b, list_b.begin + i)) return found;
    }
    return order_of(list_a.size, list_b.size);
}

}  // namespace

Kernel comparison(const Type& type, Outcomes outcomes) {
    switch (type.kind()) {
        case Kind::boolean: return compare_values<Bool>(outcomes);
        case Kind::integer:
        case Kind::date:
        case Kind::timestamp: return compare_values<Int>(outcomes);
        case Kind::floating: return compare_values<double>(outcomes);
        case Kind::decimal: return compare_values<Int128>(outcomes);
        case Kind::string:
        case Kind::bytes:
        case Kind::json:
            if (outcomes != Outcomes::equal && outcomes != Outcomes::unequal) return compare_values<Text>(outcomes);
            // Texts of different sizes need no look at their bytes.
            return lift([same = outcomes == Outcomes::equal](Text a, Text b) { return (a == b) == same; });
        default: return compare_nested(outcomes);
    }
}

int order(const Vector& a, std::size_t row_a, const Vector& b, std::size_t row_b) {
    if (a.is_null(row_a) || b.is_null(row_b)) return order_of(a.is_null(row_a), b.is_null(row_b));
    switch (a.type().kind()) {
        case Kind::boolean: return order_of(a.values<Bool>()[row_a], b.values<Bool>()[row_b]);
        case Kind::integer:
        case Kind::date:
        case Kind::timestamp: return order_of(a.values<Int>()[row_a], b.values<Int>()[row_b]);
        case Kind::floating: return order_of(a.values<double>()[row_a], b.values<double>()[row_b]);
        case Kind::decimal: return order_of(a.values<Int128>()[row_a], b.values<Int128>()[row_b]);
        case Kind::string:
        case Kind::bytes:
        case Kind::json: return order_of(a.values<Text>()[row_a], b.values<Text>()[row_b]);
        case Kind::interval: return order_of(a.values<Interval>()[row_a], b.values<Interval>()[row_b]);
        case Kind::list:
            return order_lists(a.child(0), a.values<ListRange>()[row_a], b.child(0), b.values<ListRange>()[row_b]);
        case Kind::null:
        case Kind::record: break;
    }
    for (std::size_t field = 0; field < a.children().size(); ++field) {
        if (const int found = order(a.child(field), row_a, b.child(field), row_b)) return found;
    }
    return 0;
}

}  // namespace keyline::expr
