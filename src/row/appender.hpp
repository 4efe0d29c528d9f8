#pragma once

#include "row/vector.hpp"

namespace keyline::row {

/// Builds a vector of any type, a value at a time.
class Appender {
public:
    /// Its strings may point into the text of `owner`, if there is one.
    explicit Appender(const Type& type, const Vector* owner = nullptr) : out_(std::make_shared<Vector>(type, 0)) {
        if (owner != nullptr) out_->keep_text_of(*owner);
        children.reserve(type.fields().size());
        if (type.kind() == Kind::list) children.emplace_back(type.element(), owner);
        for (const Field& field : type.fields()) children.emplace_back(field.type, owner);
    }

    Kind kind() const { return out_->type().kind(); }
    std::uint32_t size() const { return static_cast<std::uint32_t>(out_->size()); }
    Arena& arena() { return out_->arena(); }

    /// Adds a row that is not null. The caller then sets it, or adds a row to each of a record's children.
    void add() { out_->resize(out_->size() + 1); }
    template <class T>
    void set(T value) {
        out_->values<T>().back() = value;
    }

    void add_null() {
        add();
        out_->set_null(out_->size() - 1);
        if (kind() != Kind::record) return;
        for (Appender& field : children) field.add_null();
    }

    VectorPtr finish() {
        for (Appender& child : children) out_->children().push_back(child.finish());
        return std::move(out_);
    }

    /// A record's fields, or a list's elements.
    std::vector<Appender> children;

private:
    std::shared_ptr<Vector> out_;
};

}  // namespace keyline::row
