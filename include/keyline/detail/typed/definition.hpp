#pragma once

#include <keyline/detail/typed/shape.hpp>

// The structure of a type as text, such as `(i64, list(string))`. Checkpoints keep it, so that state is never read as
// another type. It is the same for every compiler, and names neither types nor fields.
namespace keyline::detail {

/// Why a type cannot be stored automatically.
enum class Flaw { none, misplaced_pages, unknown, pointer };

/// Here and below, `Outer` are the types that it lies in.
template <class T, class... Outer>
constexpr Flaw flaw_of() {
    [[maybe_unused]] constexpr auto worst_of = []<class... Part>(Types<Part...>) {
        Flaw worst = Flaw::none;
        for (const Flaw flaw : {Flaw::none, flaw_of<Part, T, Outer...>()...}) worst = flaw > worst ? flaw : worst;
        return worst;
    };
    if constexpr ((std::is_same_v<T, Outer> || ...) || HasCodec<T>)
        return Flaw::none;
    else if constexpr (Shaped<T, Shape::product>)
        return worst_of(FieldTypes<T>{});
    else if constexpr (Shaped<T, Shape::variant>)
        return worst_of(decltype(types_in(std::declval<T>())){});
    else if constexpr (Shaped<T, Shape::optional, Shape::array, Shape::sequence, Shape::set, Shape::map,
                              Shape::adaptor>)
        return worst_of(Types<Element<T>>{});
    else if constexpr (Shaped<T, Shape::paged>)
        return (Shaped<Outer, Shape::product> && ...) ? worst_of(typename T::Contents{}) : Flaw::misplaced_pages;
    else
        return Shaped<T, Shape::pointer> ? Flaw::pointer : Shaped<T, Shape::unknown> ? Flaw::unknown : Flaw::none;
}

template <class T>
constexpr void check_state() {
    constexpr Flaw flaw = flaw_of<T>();
    static_assert(flaw != Flaw::pointer,
                  "keyline: state outlives the process, so it cannot hold a pointer or a view; hold the value itself, "
                  "such as a std::string or a std::vector");
    static_assert(
        flaw != Flaw::unknown,
        "keyline: this state is not stored automatically; make it a plain aggregate without C arrays, references or "
        "constants, or pass a serializer and a deserializer, or specialise kl::Codec");
    static_assert(
        flaw != Flaw::misplaced_pages,
        "keyline: a kl::List or kl::Map cannot lie in a container or an optional; make it a member of the state");
}

std::string joined(std::initializer_list<std::string_view> parts);

template <class T, class... Outer>
std::string definition_of();

template <class... Outer, class... T>
std::string definitions_of(Types<T...>) {
    std::string text;
    ((text += text.empty() ? "" : ", ", text += definition_of<T, Outer...>()), ...);
    return joined({"(", text, ")"});
}

template <class T>
std::string number_definition() {
    if constexpr (std::is_same_v<T, bool>)
        return "bool";
    else if constexpr (std::is_same_v<T, char>)
        return "char";
    else
        return joined({std::is_floating_point_v<T> ? "f" : T(-1) < T(0) ? "i" : "u", std::to_string(8 * sizeof(T))});
}

template <class T, class... Outer>
std::string definition_of() {
    if constexpr ((std::is_same_v<T, Outer> || ...)) {
        return "recursive";
    } else if constexpr (HasCodec<T>) {
        if constexpr (requires { Codec<T>::name; }) return joined({"custom ", Codec<T>::name});
        return "custom";
    } else if constexpr (Shaped<T, Shape::number>) {
        return number_definition<T>();
    } else if constexpr (Shaped<T, Shape::enumeration>) {
        return joined({"enum ", number_definition<std::underlying_type_t<T>>()});
    } else if constexpr (Shaped<T, Shape::duration>) {
        return joined({number_definition<typename T::rep>(), " of ", std::to_string(T::period::num), "/",
                       std::to_string(T::period::den), " s"});
    } else if constexpr (Shaped<T, Shape::time>) {
        return joined({"time ", definition_of<typename T::duration>()});
    } else if constexpr (Shaped<T, Shape::text>) {
        return "string";
    } else if constexpr (Shaped<T, Shape::product>) {
        return definitions_of<T, Outer...>(FieldTypes<T>{});
    } else if constexpr (Shaped<T, Shape::variant>) {
        return joined({"variant", definitions_of<T, Outer...>(decltype(types_in(std::declval<T>())){})});
    } else if constexpr (Shaped<T, Shape::array>) {
        return joined(
            {"array ", std::to_string(std::tuple_size_v<T>), definitions_of<T, Outer...>(Types<Element<T>>{})});
    } else if constexpr (Shaped<T, Shape::optional, Shape::sequence, Shape::set, Shape::map, Shape::adaptor>) {
        const char* const name = Shaped<T, Shape::optional>  ? "optional"
                                 : Shaped<T, Shape::set>     ? "set"
                                 : Shaped<T, Shape::map>     ? "map"
                                 : Shaped<T, Shape::adaptor> ? "queue"
                                                             : "list";
        return joined({name, definitions_of<T, Outer...>(Types<Element<T>>{})});
    } else if constexpr (Shaped<T, Shape::paged>) {
        return joined({"paged", definitions_of<T, Outer...>(typename T::Contents{})});
    } else {
        return {};
    }
}

}  // namespace keyline::detail
