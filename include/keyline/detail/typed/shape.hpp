#pragma once

#include <keyline/codec.hpp>
#include <keyline/detail/internals.hpp>

#include <boost/pfr/core.hpp>

#include <array>
#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>

// What the typed API knows about the structure of a user's type.
namespace keyline::detail {

/// May be moved and copied with `memcpy`. Unlike `is_trivially_copyable`, this takes in pairs and tuples.
template <class T>
concept Flat = std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

/// The memory of a record, with a guess at what it owns.
template <class T>
inline constexpr std::size_t bytes_of_record = sizeof(T) + (Flat<T> ? 0 : 64);

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t Size>
inline constexpr bool is_std_array<std::array<T, Size>> = true;

/// For a `static_assert` in a branch that must not be reached.
template <class...>
inline constexpr bool never = false;

template <class T>
concept HasCodec = requires(const T& value, std::string_view bytes) {
    Codec<T>::serialize(value);
    Codec<T>::deserialize(bytes);
};

template <class T>
concept View = std::ranges::enable_borrowed_range<T> || std::ranges::enable_view<T>;

template <class T>
concept Pointer = std::is_pointer_v<T> || std::is_member_pointer_v<T> || is_a<T, std::reference_wrapper> ||
                  requires { typename T::element_type; };

template <class T>
concept Container = requires(T& container, typename T::value_type& element) {
    container.size();
    container.insert(container.end(), std::move(element));
};

enum class Shape {
    number,  // Also `bool`.
    enumeration,
    duration,
    time,
    text,
    optional,
    variant,
    array,
    sequence,
    set,
    map,
    adaptor,  // A stack or a queue.
    product,  // A pair, a tuple or a plain aggregate.
    paged,    // A `List` or a `Map`.
    pointer,  // Or a view.
    unknown,
};

struct AnyField {
    template <class T>
    operator T() const;
};

/// PFR counts each element of a C array as a field. Parentheses, unlike braces, do not spread values over an array.
template <class T, std::size_t... Index>
constexpr bool has_no_c_array(std::index_sequence<Index...>) {
    return sizeof...(Index) < 2 || requires { T((void(Index), AnyField{})...); };
}

template <class T>
constexpr Shape shape_of_class() {
    if constexpr (is_a<T, std::chrono::duration>)
        return Shape::duration;
    else if constexpr (is_a<T, std::chrono::time_point>)
        return Shape::time;
    else if constexpr (std::is_same_v<T, std::string>)
        return Shape::text;
    else if constexpr (is_a<T, std::optional>)
        return Shape::optional;
    else if constexpr (is_a<T, std::variant>)
        return Shape::variant;
    else if constexpr (is_std_array<T>)
        return Shape::array;
    else if constexpr (is_a<T, std::pair> || is_a<T, std::tuple>)
        return Shape::product;
    else if constexpr (requires { typename T::IsPaged; })
        return Shape::paged;
    else if constexpr (Container<T> && requires { typename T::mapped_type; })
        return Shape::map;
    else if constexpr (Container<T> && requires { typename T::key_type; })
        return Shape::set;
    else if constexpr (Container<T>)
        return Shape::sequence;
    else if constexpr (requires(T& adaptor) {
                           typename T::container_type;
                           adaptor.pop();
                       })
        return Shape::adaptor;
    else if constexpr (!std::is_aggregate_v<T> || !std::is_move_assignable_v<T>)  // A reference, or a constant.
        return Shape::unknown;
    else
        return has_no_c_array<T>(std::make_index_sequence<boost::pfr::tuple_size_v<T>>{}) ? Shape::product
                                                                                          : Shape::unknown;
}

template <class T>
constexpr Shape find_shape() {
    // The layout of a `long double` differs between machines.
    if constexpr ((std::is_arithmetic_v<T> && !std::is_same_v<T, long double>) || std::is_same_v<T, __int128_t> ||
                  std::is_same_v<T, __uint128_t>)
        return Shape::number;
    else if constexpr (std::is_enum_v<T>)
        return Shape::enumeration;
    else if constexpr (Pointer<T> || View<T>)
        return Shape::pointer;
    else if constexpr (std::is_class_v<T>)
        return shape_of_class<T>();
    else
        return Shape::unknown;
}

template <class T>
inline constexpr Shape shape_of = find_shape<T>();

template <class T, Shape... Shapes>
concept Shaped = ((shape_of<T> == Shapes) || ...);

/// The fields of a product, as a tuple of references.
template <class T>
auto fields_of(const T& product) {
    if constexpr (std::is_aggregate_v<T>) {
        return boost::pfr::structure_tie(product);
    } else {
        return std::apply([](const auto&... fields) { return std::tie(fields...); }, product);
    }
}

template <class T, class Visit>
void for_each_field(const T& product, Visit visit) {
    std::apply([&](const auto&... fields) { (visit(fields), ...); }, fields_of(product));
}

template <class... T>
struct Types {};

template <class... Field>
Types<std::remove_cvref_t<Field>...> types_in(const std::tuple<Field...>&);
template <class... Alternative>
Types<Alternative...> types_in(const std::variant<Alternative...>&);

template <class T>
using FieldTypes = decltype(types_in(fields_of(std::declval<const T&>())));

/// A container's element, without the `const` that a map puts on its keys.
template <class T>
struct ElementOf {
    using Type = typename T::value_type;
};
template <Shaped<Shape::map> T>
struct ElementOf<T> {
    using Type = std::pair<typename T::key_type, typename T::mapped_type>;
};
template <class T>
using Element = typename ElementOf<T>::Type;

/// The container within a stack or a queue.
template <class T>
auto& underlying(T& adaptor) {
    struct Opened : std::remove_const_t<T> {
        static auto& of(T& adaptor) { return adaptor.*&Opened::c; }
    };
    return Opened::of(adaptor);
}

}  // namespace keyline::detail
