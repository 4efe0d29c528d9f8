#pragma once

#include <keyline/change.hpp>
#include <keyline/detail/address.hpp>
#include <keyline/detail/typed/link.hpp>
#include <keyline/detail/typed/output.hpp>
#include <keyline/windowed.hpp>

/// Makes argument-dependent lookup find a `KEYLINE_FIELDS` in the global namespace for a type in another.
struct KeylineGlobalScope;

namespace keyline {
template <int Precision, int Scale>
class Decimal;
}  // namespace keyline

// A user's type as a table that compiled code walks, so that no format is a template.
namespace keyline::detail {

struct Description {
    enum class Kind : std::uint8_t {
        boolean,
        signed_integer,
        unsigned_integer,
        floating,
        decimal,
        text,
        date,
        time,
        optional,
        list,
        flags,  // A `std::vector<bool>`.
        record
    };

    Kind kind = Kind::record;
    std::size_t size = 0;
    /// A record's fields, or the one element of an optional or a list.
    std::vector<Description> members{};

    // An optional or a list: its elements lie side by side.
    std::size_t (*count)(const void* object) = nullptr;
    const void* (*elements)(const void* object) = nullptr;
    void* (*resize)(void* object, std::size_t count) = nullptr;

    // A date in days, or a time in microseconds, from 1970. They throw if it is out of range.
    std::int64_t (*get_time)(const void* object) = nullptr;
    void (*set_time)(void* object, std::int64_t time) = nullptr;

    // Of a decimal.
    std::uint8_t precision = 0;
    std::uint8_t scale = 0;

    // As a field of a record.
    std::string name{};
    std::function<void*(void* record)> locate{};
    /// If it is a record, its fields count as fields of the record around it.
    bool is_spread = false;
};

template <class T, class = ::KeylineGlobalScope>
struct FieldsOf {};

template <class T>
Description describe();

template <class Record, auto Field>
Description member(const char* name, bool is_spread = false) {
    using Type = std::remove_reference_t<decltype(std::declval<Record&>().*Field)>;
    Description field = describe<Type>();
    field.name = name;
    field.locate = +[](void* record) -> void* { return &(static_cast<Record*>(record)->*Field); };
    field.is_spread = is_spread;
    return field;
}

template <class T>
std::vector<Description> keyline_fields(FieldsOf<Windowed<T>>) {
    using Record = Windowed<T>;
    return {member<Record, &Record::start>("window_start"), member<Record, &Record::end>("window_end"),
            member<Record, &Record::value>("value", true)};
}
template <class T>
std::vector<Description> keyline_fields(FieldsOf<Change<T>>) {
    return {member<Change<T>, &Change<T>::old_value>("old"), member<Change<T>, &Change<T>::new_value>("new")};
}

template <class T>
Description describe_time() {
    constexpr bool is_date = std::is_same_v<typename T::period, std::chrono::days::period>;
    using Unit = std::conditional_t<is_date, std::chrono::duration<std::int64_t, std::chrono::days::period>, Duration>;
    return {
        .kind = is_date ? Description::Kind::date : Description::Kind::time,
        .size = sizeof(T),
        .get_time = [](const void* time) -> std::int64_t {
            return convert<Unit>(static_cast<const T*>(time)->time_since_epoch()).count();
        },
        .set_time = [](void* time,
                       std::int64_t count) { *static_cast<T*>(time) = T(convert<typename T::duration>(Unit(count))); }};
}

template <class T>
Description describe_optional() {
    return {.kind = Description::Kind::optional,
            .size = sizeof(T),
            .members = {describe<Element<T>>()},
            .count = [](const void* optional) -> std::size_t { return static_cast<const T*>(optional)->has_value(); },
            .elements = [](const void* optional) -> const void* { return &**static_cast<const T*>(optional); },
            .resize = [](void* optional, std::size_t count) -> void* {
                T& target = *static_cast<T*>(optional);
                target.reset();
                return count == 0 ? nullptr : &target.emplace();
            }};
}

template <class T>
Description describe_list() {
    return {.kind = Description::Kind::list,
            .size = sizeof(T),
            .members = {describe<Element<T>>()},
            .count = [](const void* list) { return static_cast<const T*>(list)->size(); },
            .elements = [](const void* list) -> const void* { return static_cast<const T*>(list)->data(); },
            .resize = [](void* list, std::size_t count) -> void* {
                static_cast<T*>(list)->resize(count);
                return static_cast<T*>(list)->data();
            }};
}

template <int Precision, int Scale>
Description describe_decimal(const Decimal<Precision, Scale>* number) {
    return {.kind = Description::Kind::decimal, .size = sizeof *number, .precision = Precision, .scale = Scale};
}

template <class T>
concept IsDecimal = requires(const T* number) { describe_decimal(number); };

template <class T>
concept HasFields = requires { keyline_fields(FieldsOf<T>{}); };

template <class T>
concept DescribedList = is_a<T, std::vector> && std::ranges::contiguous_range<T>;

template <class T>
constexpr bool is_described() {
    if constexpr (is_a<T, std::optional> || DescribedList<T>)
        return is_described<Element<T>>();
    else
        return HasFields<T> || (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_floating_point_v<T> ||
               std::is_enum_v<T> || is_a<T, std::chrono::duration> || is_a<T, std::chrono::time_point> ||
               std::is_same_v<T, std::string> || IsDecimal<T> || std::is_same_v<T, std::vector<bool>>;
}

template <class T>
Description describe() {
    using enum Description::Kind;
    if constexpr (!is_described<T>()) {
        static_assert(never<T>,
                      "keyline: this type has no form in a file; name a struct's fields with KEYLINE_FIELDS(Type, a, "
                      "b), and make each "
                      "a number, a std::string, a chrono type, such a struct, or an optional or a vector of those");
        return {};
    } else if constexpr (HasFields<T>) {
        return {record, sizeof(T), keyline_fields(FieldsOf<T>{})};
    } else if constexpr (std::is_arithmetic_v<T>) {
        return {std::is_same_v<T, bool>       ? boolean
                : std::is_floating_point_v<T> ? floating
                : std::is_signed_v<T>         ? signed_integer
                                              : unsigned_integer,
                sizeof(T)};
    } else if constexpr (std::is_enum_v<T>) {
        return describe<std::underlying_type_t<T>>();
    } else if constexpr (is_a<T, std::chrono::duration>) {
        return describe<typename T::rep>();
    } else if constexpr (is_a<T, std::chrono::time_point>) {
        return describe_time<T>();
    } else if constexpr (is_a<T, std::optional>) {
        return describe_optional<T>();
    } else if constexpr (DescribedList<T>) {
        return describe_list<T>();
    } else if constexpr (std::is_same_v<T, std::vector<bool>>) {
        return {.kind = flags, .size = sizeof(T), .members = {describe<bool>()}, .count = [](const void* list) {
                    return static_cast<const T*>(list)->size();
                }};
    } else if constexpr (IsDecimal<T>) {
        return describe_decimal(static_cast<const T*>(nullptr));
    } else {
        return {text, sizeof(T)};
    }
}

/// The keys or the values of a stream.
struct ColumnDescription {
    Description type;
    void* (*objects)(Column& column) = nullptr;
    /// Of default values. Only a source needs it.
    ColumnPtr (*make)(std::size_t size) = nullptr;
};

template <class T, bool AreKeys, bool IsRead>
ColumnDescription describe_column() {
    using Typed = TypedColumn<T, AreKeys>;
    ColumnDescription column{describe<T>(), [](Column& column) -> void* { return Typed::in(column).data(); }};
    if constexpr (IsRead) {
        column.make = [](std::size_t size) {
            Objects<T> objects;
            objects.reserve(size);
            while (objects.size() < size) objects.push_back(T{});
            return Typed::of(std::move(objects));
        };
    }
    return column;
}

/// Empty if the keys have no form in a file.
template <class K>
std::optional<ColumnDescription> describe_written_keys() {
    if constexpr (is_described<K>())
        return describe_column<K, true, false>();
    else
        return std::nullopt;
}

// These throw `Error` if the address or the format is wrong, or does not suit the types.
Link read_records(const std::shared_ptr<Plan>& plan, const Address& address, const Spelling& spelling,
                  std::optional<ColumnDescription> keys, ColumnDescription values);
Link write_records(const Link& input, const Address& address, const Spelling& spelling,
                   std::optional<ColumnDescription> keys, ColumnDescription values);

}  // namespace keyline::detail
