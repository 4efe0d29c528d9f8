#include "job/flow/vectors.hpp"

#include "expr/values/packed.hpp"

#include <algorithm>

namespace keyline::job {
namespace {

using expr::packed::float_bits;
using row::Kind;
using row::Vector;
using row::VectorPtr;

template <class T>
void mark_unequal(std::span<const T> a, std::span<const T> b, std::span<std::uint8_t> differs) {
    for (std::size_t row = 0; row < differs.size(); ++row) differs[row] |= static_cast<std::uint8_t>(a[row] != b[row]);
}

void mark_unequal_when_stored(const Vector& a, const Vector& b, std::span<std::uint8_t> differs) {
    Array<char> left;
    Array<char> right;
    for (std::size_t row = 0; row < differs.size(); ++row) {
        if (differs[row] != 0) continue;
        left.clear();
        right.clear();
        expr::packed::write(a, row, left);
        expr::packed::write(b, row, right);
        differs[row] = static_cast<std::uint8_t>(stored::view(left) != stored::view(right));
    }
}

}  // namespace

VectorPtr numbers(Kind kind, std::span<const std::int64_t> values) {
    auto vector = std::make_shared<Vector>(row::Type(kind), values.size());
    std::ranges::copy(values, vector->values<std::int64_t>().begin());
    return vector;
}

std::shared_ptr<Vector> falses(std::size_t size) {
    return flags_where(size, [](std::size_t) { return false; });
}

std::shared_ptr<Vector> trues(std::size_t size) {
    return flags_where(size, [](std::size_t) { return true; });
}

VectorPtr project(const VectorPtr& values, const row::Type& type) {
    const auto wanted = type.fields();
    const auto present = values->type().fields();
    if (wanted.size() == present.size()) return values;
    auto part = std::make_shared<Vector>(type, values->size());
    std::vector<VectorPtr>& fields = part->children();
    fields.reserve(wanted.size());
    for (std::size_t i = 0; i < present.size() && fields.size() < wanted.size(); ++i) {
        if (present[i].name == wanted[fields.size()].name) fields.push_back(values->children()[i]);
    }
    KEYLINE_CHECK(fields.size() == wanted.size());
    for (const std::uint32_t row : rows_where(values->nulls())) part->set_null(row);
    return part;
}

VectorPtr combine(const row::Type& type, const Vector& kept, const Vector& added) {
    std::vector<VectorPtr> fields;
    fields.reserve(type.fields().size());
    for (const row::Field& field : type.fields()) {
        const auto index = added.type().find(field.name);
        fields.push_back(index ? added.children()[*index] : kept.children()[kept.type().find(field.name).value()]);
    }
    return row::make_record(type, added.size(), std::move(fields));
}

void mark_differences(const Vector& a, const Vector& b, std::span<std::uint8_t> differs) {
    if (a.may_have_nulls() || b.may_have_nulls()) {
        for (std::size_t row = 0; row < differs.size(); ++row) {
            differs[row] |= static_cast<std::uint8_t>(a.is_null(row) != b.is_null(row));
        }
    }
    switch (a.type().kind()) {
        case Kind::null: return;
        case Kind::boolean: return mark_unequal(a.values<std::uint8_t>(), b.values<std::uint8_t>(), differs);
        case Kind::integer:
        case Kind::date:
        case Kind::timestamp: return mark_unequal(a.values<std::int64_t>(), b.values<std::int64_t>(), differs);
        case Kind::floating: {
            const auto left = a.values<double>();
            const auto right = b.values<double>();
            for (std::size_t row = 0; row < differs.size(); ++row) {
                differs[row] |= static_cast<std::uint8_t>(float_bits(left[row]) != float_bits(right[row]));
            }
            return;
        }
        case Kind::decimal: return mark_unequal(a.values<row::Int128>(), b.values<row::Int128>(), differs);
        case Kind::string:
        case Kind::bytes:
        case Kind::json: return mark_unequal(a.values<std::string_view>(), b.values<std::string_view>(), differs);
        case Kind::interval:
        case Kind::list: return mark_unequal_when_stored(a, b, differs);
        case Kind::record:
            for (std::size_t i = 0; i < a.children().size(); ++i) mark_differences(a.child(i), b.child(i), differs);
    }
}

void excuse(Failures& failures, const Vector& absent) {
    std::erase_if(failures, [&](const Failure& failure) { return absent.values<std::uint8_t>()[failure.row] != 0; });
}

VectorPtr absent_or_failed(const VectorPtr& absent, std::size_t size, const Failures& failures) {
    if (absent && failures.empty()) return absent;
    const auto all = falses(size);
    const auto flags = all->values<std::uint8_t>();
    if (absent) std::ranges::copy(absent->values<std::uint8_t>(), flags.begin());
    for (const Failure& failure : failures) flags[failure.row] = 1;
    return all;
}

}  // namespace keyline::job
