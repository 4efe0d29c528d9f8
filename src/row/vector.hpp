#pragma once

#include "base/arena.hpp"
#include "base/names.hpp"
#include "row/type.hpp"

#include <cassert>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace keyline::row {

using Int128 = __int128;

struct Interval {
    std::int32_t months = 0;
    std::int32_t days = 0;
    std::int64_t micros = 0;
};

/// Where a list's elements lie in its vector's only child.
struct ListRange {
    std::uint32_t begin = 0;
    std::uint32_t size = 0;
};

class Vector;
using VectorPtr = std::shared_ptr<const Vector>;

/// One column of run-time typed values. It is filled once, and from then on shared and never changed.
///
/// | Kind                | `values<T>()`                                |
/// |---------------------|----------------------------------------------|
/// | boolean             | `std::uint8_t`, 0 or 1                       |
/// | integer             | `std::int64_t`                               |
/// | date, timestamp     | `std::int64_t`: days, microseconds from 1970 |
/// | floating            | `double`                                     |
/// | decimal             | `Int128`, unscaled                           |
/// | string, bytes, json | `std::string_view`; json is minified text    |
/// | interval            | `Interval`                                   |
/// | list                | `ListRange`                                  |
/// | record, null        | none                                         |
///
/// A null row holds a zeroed value, so a kernel may read it blindly. The fields of a null record are null too.
class Vector {
public:
    /// `size` rows that are not null, with uninitialised values. Lists and records are given their children afterwards.
    Vector(Type type, std::size_t size);

    const Type& type() const { return type_; }
    std::size_t size() const { return size_; }
    /// Changes the number of rows, but not that of any child. New rows are uninitialised and not null.
    void resize(std::size_t size);

    template <class T>
    std::span<T> values() {
        assert(sizeof(T) == width_);
        return {reinterpret_cast<T*>(values_.data()), size_};
    }
    template <class T>
    std::span<const T> values() const {
        assert(sizeof(T) == width_);
        return {reinterpret_cast<const T*>(values_.data()), size_};
    }

    /// The values, for code that serves every kind.
    void* data() { return values_.data(); }

    /// False only if no row is null.
    bool may_have_nulls() const { return !nulls_.empty(); }
    bool is_null(std::size_t row) const { return may_have_nulls() && nulls_[row] != 0; }
    /// One byte per row, 1 where it is null. Empty unless `may_have_nulls`.
    std::span<const std::uint8_t> nulls() const { return nulls_; }
    /// Also zeroes the value. For a record, the caller makes the fields null.
    void set_null(std::size_t row);
    /// As `set_null` for each row where `nulls`, which has a byte per row, holds 1.
    void set_nulls(std::span<const std::uint8_t> nulls);

    /// A record's fields, in its type's order, or a list's elements.
    std::vector<VectorPtr>& children() { return children_; }
    const std::vector<VectorPtr>& children() const { return children_; }
    const Vector& child(std::size_t index) const { return *children_[index]; }

    /// Room for the text of this vector's own strings.
    Arena& arena();
    /// Keeps alive memory that this vector's strings point into.
    void keep(std::shared_ptr<const void> owner);
    /// Keeps alive all that the strings of `other` point into.
    void keep_text_of(const Vector& other);

private:
    friend VectorPtr take(const Vector& from, Rows rows);
    friend VectorPtr concatenate(std::span<const VectorPtr> parts);

    Type type_;
    std::size_t size_ = 0;
    std::size_t width_;
    Array<char> values_;
    Array<std::uint8_t> nulls_;
    std::vector<VectorPtr> children_;
    Arena* arena_ = nullptr;  // One of the owners.
    std::vector<std::shared_ptr<const void>> owners_;
};

/// `size` nulls of any type.
VectorPtr all_null(const Type& type, std::size_t size);

/// Records, none of them null, from one vector per field.
VectorPtr make_record(const Type& type, std::size_t size, std::vector<VectorPtr> fields);

/// The given rows, in the given order; a row may repeat. Text and list elements are shared, not copied.
VectorPtr take(const Vector& from, Rows rows);

/// The rows of one or more vectors of one type, one after another.
VectorPtr concatenate(std::span<const VectorPtr> parts);

}  // namespace keyline::row
