#include "row/vector.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace keyline::row {
namespace {

std::size_t width_of(Kind kind) {
    switch (kind) {
        case Kind::null:
        case Kind::record: return 0;
        case Kind::boolean: return 1;
        case Kind::integer:
        case Kind::floating:
        case Kind::date:
        case Kind::timestamp:
        case Kind::list: return 8;
        case Kind::decimal:
        case Kind::string:
        case Kind::bytes:
        case Kind::json:
        case Kind::interval: break;
    }
    return 16;
}

template <std::size_t Width>
void gather(const void* from, Rows rows, void* to) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
        std::memcpy(static_cast<char*>(to) + i * Width, static_cast<const char*>(from) + rows[i] * Width, Width);
    }
}

/// Has no branch to mispredict. It copies bytes because the values need not be integers.
template <class Word>
void zero(std::span<Word> values, std::span<const std::uint8_t> nulls) {
    for (std::size_t row = 0; row < nulls.size(); ++row) {
        Word word;
        std::memcpy(&word, &values[row], sizeof word);
        word &= static_cast<Word>(Word{nulls[row]} - 1);
        std::memcpy(&values[row], &word, sizeof word);
    }
}

/// Joins the elements that the lists of `parts` use, and points the ranges of `joined` at them.
VectorPtr concatenate_elements(std::span<const VectorPtr> parts, Vector& joined) {
    std::vector<VectorPtr> elements;
    auto range = joined.values<ListRange>().begin();
    std::uint32_t next = 0;
    for (const VectorPtr& part : parts) {
        Array<std::uint32_t> used;
        for (const ListRange list : part->values<ListRange>()) {
            for (std::uint32_t i = 0; i < list.size; ++i) used.push_back(list.begin + i);
            *range++ = {std::exchange(next, next + list.size), list.size};
        }
        elements.push_back(take(part->child(0), used));
    }
    return concatenate(elements);
}

}  // namespace

Vector::Vector(Type type, std::size_t size) : type_(std::move(type)), width_(width_of(type_.kind())) { resize(size); }

void Vector::resize(std::size_t size) {
    values_.resize(size * width_);
    const bool always_null = type_.kind() == Kind::null;
    if (may_have_nulls() || always_null) {
        nulls_.resize(size);
        if (size > size_) std::fill(nulls_.begin() + size_, nulls_.end(), always_null);
    }
    size_ = size;
}

void Vector::set_null(std::size_t row) {
    if (!may_have_nulls()) std::fill_n(nulls_.extend(size_), size_, 0);
    nulls_[row] = 1;
    std::fill_n(values_.data() + row * width_, width_, 0);
}

void Vector::set_nulls(std::span<const std::uint8_t> nulls) {
    if (!may_have_nulls()) std::fill_n(nulls_.extend(size_), size_, 0);
    std::transform(nulls.begin(), nulls.end(), nulls_.begin(), nulls_.begin(), std::bit_or<std::uint8_t>());
    switch (width_) {
        case 1: return zero<std::uint8_t>(values<std::uint8_t>(), nulls);
        case 8: return zero<std::uint64_t>(values<std::uint64_t>(), nulls);
        case 16: return zero<Int128>(values<Int128>(), nulls);
        default: break;
    }
}

Arena& Vector::arena() {
    if (arena_ == nullptr) {
        auto arena = std::make_shared<Arena>();
        arena_ = arena.get();
        owners_.push_back(std::move(arena));
    }
    return *arena_;
}

void Vector::keep(std::shared_ptr<const void> owner) {
    if (std::find(owners_.begin(), owners_.end(), owner) == owners_.end()) owners_.push_back(std::move(owner));
}

void Vector::keep_text_of(const Vector& other) {
    for (const auto& owner : other.owners_) keep(owner);
}

VectorPtr all_null(const Type& type, std::size_t size) {
    auto nulls = std::make_shared<Vector>(type, size);
    for (std::size_t row = 0; row < size; ++row) nulls->set_null(row);
    if (type.kind() == Kind::list) nulls->children().push_back(all_null(type.element(), 0));
    for (const Field& field : type.fields()) nulls->children().push_back(all_null(field.type, size));
    return nulls;
}

VectorPtr make_record(const Type& type, std::size_t size, std::vector<VectorPtr> fields) {
    KEYLINE_CHECK(fields.size() == type.fields().size());
    auto record = std::make_shared<Vector>(type, size);
    record->children() = std::move(fields);
    return record;
}

VectorPtr take(const Vector& from, Rows rows) {
    auto taken = std::make_shared<Vector>(from.type_, rows.size());
    switch (from.width_) {
        case 1: gather<1>(from.values_.data(), rows, taken->values_.data()); break;
        case 8: gather<8>(from.values_.data(), rows, taken->values_.data()); break;
        case 16: gather<16>(from.values_.data(), rows, taken->values_.data()); break;
        default: break;
    }
    if (from.may_have_nulls()) {
        taken->nulls_.resize(rows.size());
        gather<1>(from.nulls_.data(), rows, taken->nulls_.data());
    }
    taken->owners_ = from.owners_;
    taken->children_.reserve(from.children_.size());
    for (const VectorPtr& child : from.children_) {
        taken->children_.push_back(from.type_.kind() == Kind::list ? child : take(*child, rows));
    }
    return taken;
}

VectorPtr concatenate(std::span<const VectorPtr> parts) {
    KEYLINE_CHECK(!parts.empty());
    if (parts.size() == 1) return parts.front();
    const Type& type = parts.front()->type();
    const bool nulls = std::any_of(parts.begin(), parts.end(), [](const auto& part) { return part->may_have_nulls(); });
    auto joined = std::make_shared<Vector>(type, 0);
    for (const VectorPtr& part : parts) {
        joined->size_ += part->size_;
        joined->values_.append(part->values_);
        joined->keep_text_of(*part);
        if (part->may_have_nulls()) {
            joined->nulls_.append(part->nulls_);
        } else if (nulls) {
            std::fill_n(joined->nulls_.extend(part->size_), part->size_, 0);
        }
    }
    if (type.kind() == Kind::list) joined->children_.push_back(concatenate_elements(parts, *joined));
    for (std::size_t field = 0; field < type.fields().size(); ++field) {
        std::vector<VectorPtr> columns;
        columns.reserve(parts.size());
        for (const VectorPtr& part : parts) columns.push_back(part->children_[field]);
        joined->children_.push_back(concatenate(columns));
    }
    return joined;
}

}  // namespace keyline::row
