#pragma once

#include <keyline/detail/typed/description.hpp>

/// Names the fields of a struct for `read` and `write`: `KEYLINE_FIELDS(Sale, store, cents)`. It goes after the struct,
/// in its namespace or the global one. Fields that it leaves out are not written, and are read as their defaults.
#define KEYLINE_FIELDS(Type, ...)                                                             \
    [[maybe_unused]] inline auto keyline_fields(::keyline::detail::FieldsOf<Type>) {          \
        return std::vector{KEYLINE_DETAIL_RESCAN(KEYLINE_DETAIL_MEMBERS(Type, __VA_ARGS__))}; \
    }

// A macro cannot call itself, so each field leaves the next call to be found by another scan.
#define KEYLINE_DETAIL_MEMBERS(Type, field, ...)          \
    ::keyline::detail::member<Type, &Type::field>(#field) \
        __VA_OPT__(, KEYLINE_DETAIL_AGAIN KEYLINE_DETAIL_PARENTHESES(Type, __VA_ARGS__))
#define KEYLINE_DETAIL_AGAIN() KEYLINE_DETAIL_MEMBERS
#define KEYLINE_DETAIL_PARENTHESES ()
#define KEYLINE_DETAIL_RESCAN(...) KEYLINE_DETAIL_64(KEYLINE_DETAIL_64(__VA_ARGS__))
#define KEYLINE_DETAIL_64(...) KEYLINE_DETAIL_16(KEYLINE_DETAIL_16(KEYLINE_DETAIL_16(KEYLINE_DETAIL_16(__VA_ARGS__))))
#define KEYLINE_DETAIL_16(...) KEYLINE_DETAIL_4(KEYLINE_DETAIL_4(KEYLINE_DETAIL_4(KEYLINE_DETAIL_4(__VA_ARGS__))))
#define KEYLINE_DETAIL_4(...) KEYLINE_DETAIL_1(KEYLINE_DETAIL_1(KEYLINE_DETAIL_1(__VA_ARGS__)))
#define KEYLINE_DETAIL_1(...) __VA_ARGS__
