#include "job/stored_row.hpp"

namespace keyline::job {
namespace {

using row::Kind;
using row::Vector;
using row::VectorPtr;

class StoredRowType final : public StateType {
public:
    StoredRowType() : StateType(sizeof(StoredRow), alignof(StoredRow), false) {}

    void init(void* place) const override { new (place) StoredRow(); }
    void relocate(void* from, void* to) const override {
        new (to) StoredRow(std::move(*static_cast<StoredRow*>(from)));
        destroy(from);
    }
    void destroy(void* state) const override { std::destroy_at(static_cast<StoredRow*>(state)); }
    std::size_t heap_bytes(const void* state) const override {
        const std::size_t capacity = static_cast<const StoredRow*>(state)->capacity();
        return capacity > StoredRow().capacity() ? capacity : 0;
    }
    void encode(const void* state, Array<char>& out) const override {
        out.append(*static_cast<const StoredRow*>(state));
    }
    void decode(std::string_view bytes, void* state) const override { *static_cast<StoredRow*>(state) = bytes; }
};

/// Builds a vector of one type from stored values, one at a time.
class Loader {
public:
    explicit Loader(const row::Type& type) : out_(std::make_shared<Vector>(type, 0)) {
        if (type.kind() == Kind::list) children_.emplace_back(type.element());
        children_.reserve(type.fields().size());
        for (const row::Field& field : type.fields()) children_.emplace_back(field.type);
    }

    void load(std::string_view& in) {
        if (stored::read_fixed<std::uint8_t>(in) == 0) return add_null();
        out_->resize(out_->size() + 1);
        switch (out_->type().kind()) {
            case Kind::null: return;
            case Kind::boolean: return set(stored::read_fixed<std::uint8_t>(in));
            case Kind::integer:
            case Kind::date:
            case Kind::timestamp: return set(stored::read_fixed<std::int64_t>(in));
            case Kind::floating: return set(stored::read_fixed<double>(in));
            case Kind::decimal: return set(stored::read_fixed<row::Int128>(in));
            case Kind::interval: return set(stored::read_fixed<row::Interval>(in));
            case Kind::string:
            case Kind::bytes:
            case Kind::json: return set(out_->arena().copy(stored::read_text(in)));
            case Kind::list: {
                Loader& elements = children_.front();
                const auto size = static_cast<std::uint32_t>(stored::read_count(in));
                set(row::ListRange{static_cast<std::uint32_t>(elements.out_->size()), size});
                for (std::uint32_t i = 0; i < size; ++i) elements.load(in);
                return;
            }
            case Kind::record:
                for (Loader& field : children_) field.load(in);
        }
    }

    void add_null() {
        out_->resize(out_->size() + 1);
        out_->set_null(out_->size() - 1);
        if (out_->type().kind() != Kind::record) return;
        for (Loader& field : children_) field.add_null();
    }

    VectorPtr finish() {
        for (Loader& child : children_) out_->children().push_back(child.finish());
        return std::move(out_);
    }

private:
    template <class T>
    void set(T value) {
        out_->values<T>().back() = value;
    }

    std::shared_ptr<Vector> out_;
    std::vector<Loader> children_;
};

}  // namespace

void store_value(const Vector& values, std::size_t row, Array<char>& out) {
    out.push_back(values.is_null(row) ? 0 : 1);
    if (values.is_null(row)) return;
    switch (values.type().kind()) {
        case Kind::null: return;
        case Kind::boolean: return stored::write_fixed(out, values.values<std::uint8_t>()[row]);
        case Kind::integer:
        case Kind::date:
        case Kind::timestamp: return stored::write_fixed(out, values.values<std::int64_t>()[row]);
        case Kind::floating: return stored::write_fixed(out, float_bits(values.values<double>()[row]));
        case Kind::decimal: return stored::write_fixed(out, values.values<row::Int128>()[row]);
        case Kind::interval: return stored::write_fixed(out, values.values<row::Interval>()[row]);
        case Kind::string:
        case Kind::bytes:
        case Kind::json: return stored::write_text(out, values.values<std::string_view>()[row]);
        case Kind::list: {
            const row::ListRange list = values.values<row::ListRange>()[row];
            stored::write_count(out, list.size);
            for (std::uint32_t i = 0; i < list.size; ++i) store_value(values.child(0), list.begin + i, out);
            return;
        }
        case Kind::record:
            for (const VectorPtr& field : values.children()) store_value(*field, row, out);
    }
}

std::shared_ptr<const StateType> stored_row_type() { return std::make_shared<StoredRowType>(); }

VectorPtr load_rows(const row::Type& type, std::span<void* const> states) {
    Loader loader(type);
    for (const void* state : states) {
        std::string_view bytes = *static_cast<const StoredRow*>(state);
        if (bytes.empty()) {
            loader.add_null();
        } else {
            loader.load(bytes);
        }
    }
    return loader.finish();
}

}  // namespace keyline::job
