#include "io/typed/rows.hpp"

#include "row/json_cast.hpp"
#include "row/json_reader.hpp"
#include "row/type_text.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace keyline::io {
namespace {

using row::Int128;

/// An int cannot hold the upper half of these, so they travel as decimals.
bool is_wide(const Description& number) {
    return number.kind == Description::Kind::unsigned_integer && number.size == 8;
}

row::Type time_type(row::Kind kind, const std::string& spelling) {
    if (spelling.empty()) return row::Type(kind);
    const bool is_pattern = spelling.find('%') != std::string::npos;
    const std::string parameter =
        is_pattern ? fmt::format("'{}'", absl::StrReplaceAll(spelling, {{"'", "''"}})) : spelling;
    return row::parse_type(fmt::format("{}({})", row::Type(kind).to_string(), parameter)).value();
}

void read_integer(const Description& integer, std::string_view field, Int128 value, void* object) {
    const bool is_signed = integer.kind == Description::Kind::signed_integer;
    const Int128 most = (Int128{1} << (8 * integer.size - (is_signed ? 1 : 0))) - 1;
    const Int128 least = is_signed ? -most - 1 : 0;
    if (value < least || value > most)
        throw Error(fmt::format("field \"{}\" holds {}, but its type goes from {} to {}", field, value, least, most));
    std::memcpy(object, &value, integer.size);  // The least significant bytes come first.
}

Int128 integer_at(const Description& integer, const void* object) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, object, integer.size);
    const std::size_t unused = 64 - 8 * integer.size;
    return integer.kind == Description::Kind::signed_integer
               ? Int128{static_cast<std::int64_t>(bits << unused) >> unused}
               : Int128{bits};
}

void read_floating(const Description& number, std::string_view field, double value, void* object) {
    if (number.size == sizeof(double)) {
        *static_cast<double*>(object) = value;
    } else if (number.size == sizeof(long double)) {
        *static_cast<long double*>(object) = value;
    } else if (std::isinf(static_cast<float>(value)) && !std::isinf(value)) {
        throw Error(
            fmt::format("field \"{}\" holds {}, which is too large for a float; make it a double", field, value));
    } else {
        *static_cast<float*>(object) = static_cast<float>(value);
    }
}

double floating_at(const Description& number, const void* object) {
    if (number.size == sizeof(double)) return *static_cast<const double*>(object);
    if (number.size == sizeof(long double)) return static_cast<double>(*static_cast<const long double*>(object));
    // By way of its shortest digits, so that 0.1f is written as 0.1 and not as 0.10000000149011612.
    std::array<char, 32> digits{};
    double value = 0;
    std::from_chars(digits.begin(), std::to_chars(digits.begin(), digits.end(), *static_cast<const float*>(object)).ptr,
                    value);
    return value;
}

std::string_view text_at(const void* object, row::Kind kind) {
    const std::string& text = *static_cast<const std::string*>(object);
    if (kind != row::Kind::bytes && !row::is_utf8(text)) throw Error("a string is not UTF-8");
    return text;
}

Int128 decimal_at(const void* object, const row::Type& type) {
    const Int128 units = *static_cast<const Int128*>(object);
    const Int128 limit = row::power_of_ten(type.precision());
    if (units <= -limit || units >= limit) throw Error(fmt::format("a number is too large for {}", type.to_string()));
    return units;
}

std::int64_t time_at(const Description& time, const void* object) {
    using namespace std::chrono;
    const std::int64_t count = time.get_time(object);
    const std::int64_t day = time.kind == Description::Kind::date ? count : floor<days>(Duration(count)).count();
    const auto first_day_of = [](int number) { return sys_days(year(number) / 1 / 1).time_since_epoch().count(); };
    if (day < first_day_of(0) || day >= first_day_of(10'000)) throw Error("a time is outside the years 0 to 9999");
    return count;
}

void set_scalar(const Description& scalar, const void* object, row::Vector& to, std::size_t row) {
    if (scalar.kind == Description::Kind::boolean)
        to.values<std::uint8_t>()[row] = *static_cast<const bool*>(object) ? 1 : 0;
    else if (scalar.kind == Description::Kind::floating)
        to.values<double>()[row] = floating_at(scalar, object);
    else if (scalar.kind == Description::Kind::text)
        to.values<std::string_view>()[row] = to.arena().copy(text_at(object, to.type().kind()));
    else if (scalar.kind == Description::Kind::decimal)
        to.values<Int128>()[row] = decimal_at(object, to.type());
    else if (scalar.get_time != nullptr)
        to.values<std::int64_t>()[row] = time_at(scalar, object);
    else if (is_wide(scalar))
        to.values<Int128>()[row] = integer_at(scalar, object);
    else
        to.values<std::int64_t>()[row] = static_cast<std::int64_t>(integer_at(scalar, object));
}

/// For each part that is not null, what `within` finds in it.
template <class Within>
Array<Part> parts_within(std::span<const Part> parts, Within within) {
    Array<Part> inner;
    inner.append(parts);
    for (Part& part : inner) part.object = part.object == nullptr ? nullptr : within(part.object);
    return inner;
}

const void* element_at(const Description& list, const void* object, std::size_t index) {
    static constexpr bool flags[] = {false, true};
    if (list.kind == Description::Kind::flags)
        return &flags[(*static_cast<const std::vector<bool>*>(object))[index] ? 1 : 0];
    return static_cast<const char*>(list.elements(object)) + index * list.members.front().size;
}

row::VectorPtr elements_of(const Description& list, std::span<const Part> parts, row::Vector& ranges,
                           Failures& failures, std::string_view field) {
    Array<Part> elements;
    for (std::size_t row = 0; row < parts.size(); ++row) {
        const std::size_t count = parts[row].object == nullptr ? 0 : list.count(parts[row].object);
        ranges.values<row::ListRange>()[row] = {static_cast<std::uint32_t>(elements.size()),
                                                static_cast<std::uint32_t>(count)};
        for (std::size_t i = 0; i < count; ++i)
            elements.push_back({element_at(list, parts[row].object, i), parts[row].row});
    }
    return to_vector(list.members.front(), ranges.type().element(), elements, failures, field);
}

Failure misfit_of(const Part& part, std::string_view field, const std::string& reason) {
    return {part.row, field.empty() ? reason : fmt::format("field \"{}\": {}", field, reason)};
}

row::VectorPtr minified(const row::Vector& texts, std::span<const Part> parts, Failures& failures,
                        std::string_view field) {
    Failures faults;
    row::VectorPtr values = row::from_json(texts, texts.type(), row::Loss::refuse, faults);
    for (const Failure& fault : faults) failures.push_back(misfit_of(parts[fault.row], field, fault.reason));
    return values;
}

}  // namespace

NullField::NullField(std::string_view field)
    : Error(fmt::format("field \"{}\" is null or missing; make it a std::optional if it may be", field)),
      field(field) {}

row::Type type_of(const Description& description, const Format& format) {
    switch (description.kind) {
        case Description::Kind::boolean: return row::Type(row::Kind::boolean);
        case Description::Kind::signed_integer:
        case Description::Kind::unsigned_integer:
            return is_wide(description) ? row::Type::decimal(20, 0) : row::Type(row::Kind::integer);
        case Description::Kind::floating: return row::Type(row::Kind::floating);
        case Description::Kind::decimal: return row::Type::decimal(description.precision, description.scale);
        case Description::Kind::text: return row::Type(row::Kind::string);
        case Description::Kind::date: return time_type(row::Kind::date, format.dates);
        case Description::Kind::time: return time_type(row::Kind::timestamp, format.times);
        case Description::Kind::optional: return type_of(description.members.front(), format);
        case Description::Kind::flags:
        case Description::Kind::list: return row::Type::list(type_of(description.members.front(), format));
        case Description::Kind::record: break;
    }
    std::vector<row::Field> fields;
    for (const Description& member : description.members) {
        if (std::ranges::find(fields, member.name, &row::Field::name) != fields.end())
            throw Error(fmt::format("two fields are named \"{}\"", member.name));
        fields.push_back({member.name, type_of(member, format)});
    }
    return row::Type::record(std::move(fields));
}

void read_object(const Description& description, std::string_view field, const row::Vector& from, std::size_t row,
                 void* object) {
    const bool is_null = from.is_null(row);
    if (is_null && description.kind != Description::Kind::optional) throw NullField(field);
    switch (description.kind) {
        case Description::Kind::boolean: *static_cast<bool*>(object) = from.values<std::uint8_t>()[row] != 0; return;
        case Description::Kind::signed_integer:
        case Description::Kind::unsigned_integer:
            return read_integer(description, field,
                                is_wide(description) ? from.values<Int128>()[row] : from.values<std::int64_t>()[row],
                                object);
        case Description::Kind::floating: return read_floating(description, field, from.values<double>()[row], object);
        case Description::Kind::decimal: *static_cast<Int128*>(object) = from.values<Int128>()[row]; return;
        case Description::Kind::text: *static_cast<std::string*>(object) = from.values<std::string_view>()[row]; return;
        case Description::Kind::date:
        case Description::Kind::time: return description.set_time(object, from.values<std::int64_t>()[row]);
        case Description::Kind::optional: {
            void* const element = description.resize(object, is_null ? 0 : 1);
            if (!is_null) read_object(description.members.front(), field, from, row, element);
            return;
        }
        case Description::Kind::list: {
            const Description& element = description.members.front();
            const row::ListRange range = from.values<row::ListRange>()[row];
            auto* const first = static_cast<char*>(description.resize(object, range.size));
            for (std::size_t i = 0; i < range.size; ++i)
                read_object(element, field, from.child(0), range.begin + i, first + i * element.size);
            return;
        }
        case Description::Kind::flags: {
            const row::ListRange range = from.values<row::ListRange>()[row];
            auto& flags = *static_cast<std::vector<bool>*>(object);
            flags.resize(range.size);
            for (std::size_t i = 0; i < range.size; ++i) {
                bool flag = false;
                read_object(description.members.front(), field, from.child(0), range.begin + i, &flag);
                flags[i] = flag;
            }
            return;
        }
        case Description::Kind::record:
            for (std::size_t i = 0; i < description.members.size(); ++i) {
                const Description& member = description.members[i];
                read_object(member, member.name, from.child(i), row, member.locate(object));
            }
    }
}

row::VectorPtr to_vector(const Description& description, const row::Type& type, std::span<const Part> parts,
                         Failures& failures, std::string_view field) {
    if (description.kind == Description::Kind::optional) {
        const auto element = [&](const void* optional) {
            return description.count(optional) == 0 ? nullptr : description.elements(optional);
        };
        return to_vector(description.members.front(), type, parts_within(parts, element), failures, field);
    }
    const auto vector = std::make_shared<row::Vector>(type, parts.size());
    if (type.kind() == row::Kind::list)
        vector->children().push_back(elements_of(description, parts, *vector, failures, field));
    for (std::size_t i = 0; description.kind == Description::Kind::record && i < description.members.size(); ++i) {
        const Description& member = description.members[i];
        const auto locate = [&](const void* record) { return member.locate(const_cast<void*>(record)); };
        vector->children().push_back(
            to_vector(member, type.fields()[i].type, parts_within(parts, locate), failures, member.name));
    }
    for (std::size_t row = 0; row < parts.size(); ++row) {
        try {
            if (parts[row].object == nullptr)
                vector->set_null(row);
            else if (description.members.empty())
                set_scalar(description, parts[row].object, *vector, row);
        } catch (const std::runtime_error& misfit) {
            vector->set_null(row);
            failures.push_back(misfit_of(parts[row], field, misfit.what()));
        }
    }
    return type.kind() == row::Kind::json ? minified(*vector, parts, failures, field) : vector;
}

}  // namespace keyline::io
