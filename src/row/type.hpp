#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace keyline::row {

/// `null` is the type of a bare `null` and of a key that was never set. `interval` exists only in expressions.
enum class Kind : std::uint8_t {
    null,
    boolean,
    integer,
    floating,
    decimal,
    string,
    bytes,
    json,
    date,
    timestamp,
    interval,
    list,
    record,
};

inline constexpr int most_decimal_digits = 38;

struct Field;

/// The type of a column. Any value may be null. Cheap to copy, and safe to share between threads.
class Type {
public:
    Type() = default;
    /// A type with no parameters.
    explicit Type(Kind kind) : kind_(kind) {}
    static Type decimal(int precision, int scale);
    static Type list(Type element);
    static Type record(std::vector<Field> fields);
    /// A date or timestamp that input spells as an epoch number (`s`, `ms`, `us`, `ns`) or by a `%` pattern.
    static Type spelled(Kind kind, std::string spelling);

    Kind kind() const { return kind_; }
    int precision() const { return precision_; }
    int scale() const { return scale_; }
    /// Empty for ISO 8601. It guides reading only, and takes no part in equality.
    std::string_view spelling() const;
    const Type& element() const;
    std::span<const Field> fields() const;
    /// The field with exactly this name.
    std::optional<std::size_t> find(std::string_view name) const;

    /// As a job file writes it: `decimal(10,2)`, `[int]`, `{a: string}`.
    std::string to_string() const;

    friend bool operator==(const Type& a, const Type& b);

private:
    struct Parts;

    Kind kind_ = Kind::null;
    std::uint8_t precision_ = 0;
    std::uint8_t scale_ = 0;
    std::shared_ptr<const Parts> parts_;
};

struct Field {
    std::string name;
    Type type;

    friend bool operator==(const Field&, const Field&) = default;
};

}  // namespace keyline::row
