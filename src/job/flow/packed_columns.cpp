#include "job/flow/packed_columns.hpp"

#include "expr/values/packed.hpp"
#include "io/upserts.hpp"
#include "job/flow/vectors.hpp"

namespace keyline::job {
namespace {

using expr::packed::null_tag;
using expr::packed::value_tag;
using row::Kind;
using row::Vector;
using row::VectorPtr;

/// Writes rows from a flat list of their values, so that the common kinds cost no call.
class Writer {
public:
    explicit Writer(const Vector& values) { add(values); }

    void write(std::size_t row, Array<char>& out) const {
        for (const Item *item = items_.data(), *const end = item + items_.size(); item != end; ++item) {
            if (item->nulls != nullptr && item->nulls[row] != 0) {
                out.push_back(null_tag);
                item += item->nested;
                continue;
            }
            switch (item->kind) {
                case Kind::record: out.push_back(value_tag); break;
                case Kind::integer:
                case Kind::date:
                case Kind::timestamp:
                    out.push_back(value_tag);
                    stored::write_count(out, stored::zigzag(item->values->values<std::int64_t>()[row]));
                    break;
                case Kind::string:
                    out.push_back(value_tag);
                    stored::write_text(out, item->values->values<std::string_view>()[row]);
                    break;
                default: expr::packed::write(*item->values, row, out);
            }
        }
    }

private:
    struct Item {
        const Vector* values;
        const std::uint8_t* nulls;
        Kind kind;
        std::size_t nested = 0;  // How many of the next items lie inside a record.
    };

    void add(const Vector& values) {
        const std::size_t own = items_.size();
        items_.push_back({&values, values.may_have_nulls() ? values.nulls().data() : nullptr, values.type().kind()});
        if (values.type().kind() != Kind::record) return;
        for (const VectorPtr& field : values.children()) add(*field);
        items_[own].nested = items_.size() - own - 1;
    }

    std::vector<Item> items_;
};

void skip(const row::Type& type, expr::packed::Source& in) {
    if (in.take(1).front() == null_tag) return;
    switch (type.kind()) {
        case Kind::null: break;
        case Kind::boolean: in.take(1); break;
        case Kind::integer:
        case Kind::date:
        case Kind::timestamp: in.count(); break;
        case Kind::floating: in.floating(); break;
        case Kind::decimal: in.wide(); break;
        case Kind::string:
        case Kind::bytes:
        case Kind::json: in.text(); break;
        case Kind::interval:
            for (int part = 0; part < 3; ++part) in.count();
            break;
        case Kind::list:
            for (std::uint64_t left = in.count(); left != 0; --left) skip(type.element(), in);
            break;
        case Kind::record:
            for (const row::Field& field : type.fields()) skip(field.type, in);
    }
}

/// Reads one field of all rows at a time, so that it looks at each type once.
class Reader {
public:
    explicit Reader(ByteRows packed)
        : packed_(std::make_shared<const ByteRows>(std::move(packed))), cursors_(packed_->size()) {
        for (std::size_t row = 0; row < cursors_.size(); ++row) cursors_[row] = {(*packed_)[row]};
    }

    /// Rows that are flagged in `missing` have no bytes for this value. Nothing is read after one that `is_last`.
    VectorPtr read(const row::Type& type, const row::Type& wanted, std::span<const std::uint8_t> missing,
                   bool is_last) {
        if (type.kind() == Kind::list || type.kind() == Kind::interval) return read_one_by_one(type, missing);
        const auto out = std::make_shared<Vector>(wanted, cursors_.size());
        switch (type.kind()) {
            case Kind::boolean:
                fill(*out, missing, [](expr::packed::Source& in) -> std::uint8_t { return in.take(1)[0] != 0; });
                break;
            case Kind::integer:
            case Kind::date:
            case Kind::timestamp:
                fill(*out, missing, [](expr::packed::Source& in) { return stored::unzigzag(in.count()); });
                break;
            case Kind::floating: fill(*out, missing, [](expr::packed::Source& in) { return in.floating(); }); break;
            case Kind::decimal: fill(*out, missing, [](expr::packed::Source& in) { return in.wide(); }); break;
            case Kind::string:
            case Kind::bytes:
            case Kind::json:
                fill(*out, missing, [](expr::packed::Source& in) { return in.text(); });
                out->keep(packed_);
                break;
            default: for_values(*out, missing, [](std::size_t) {}); read_fields(type, *out, is_last);
        }
        return out;
    }

private:
    void for_values(Vector& out, std::span<const std::uint8_t> missing, auto take) {
        for (std::size_t row = 0; row < cursors_.size(); ++row) {
            if ((!missing.empty() && missing[row] != 0) || cursors_[row].take(1).front() == null_tag) {
                out.set_null(row);
            } else {
                take(row);
            }
        }
    }

    template <class Read>
    void fill(Vector& out, std::span<const std::uint8_t> missing, Read read_one) {
        const auto values = out.values<std::invoke_result_t<Read, expr::packed::Source&>>();
        for_values(out, missing, [&](std::size_t row) { values[row] = read_one(cursors_[row]); });
    }

    void read_fields(const row::Type& type, Vector& records, bool is_last) {
        std::span<const row::Field> wanted = records.type().fields();
        for (const row::Field& field : type.fields()) {
            if (wanted.empty() && is_last) return;
            if (!wanted.empty() && wanted.front().name == field.name) {
                records.children().push_back(
                    read(field.type, wanted.front().type, records.nulls(), is_last && wanted.size() == 1));
                wanted = wanted.subspan(1);
                continue;
            }
            for (std::size_t row = 0; row < cursors_.size(); ++row) {
                if (!records.is_null(row)) skip(field.type, cursors_[row]);
            }
        }
    }

    VectorPtr read_one_by_one(const row::Type& type, std::span<const std::uint8_t> missing) {
        Vector bytes(row::Type(Kind::bytes), cursors_.size());
        bytes.keep(packed_);
        for (std::size_t row = 0; row < cursors_.size(); ++row) {
            if (!missing.empty() && missing[row] != 0) {
                bytes.set_null(row);
            } else {
                bytes.values<std::string_view>()[row] = cursors_[row].rest;
                skip(type, cursors_[row]);
            }
        }
        return expr::packed::read(bytes, type);
    }

    std::shared_ptr<const ByteRows> packed_;
    Array<expr::packed::Source> cursors_;
};

}  // namespace

ByteRows pack(const Vector& values, const VectorPtr& absent) {
    const Writer writer(values);
    ByteRows packed;
    for (std::size_t row = 0; row < values.size(); ++row) {
        if (!absent || absent->values<std::uint8_t>()[row] == 0) writer.write(row, packed.bytes());
        // One allocation, if the others are much like the first.
        if (row == 0) packed.bytes().reserve(std::min(packed.bytes().size() * values.size(), Buffer::largest_recycled));
        packed.end_row();
    }
    return packed;
}

VectorPtr unpack(ByteRows packed, const row::Type& type, const row::Type& wanted) {
    const VectorPtr absent = absences(packed);
    return Reader(std::move(packed)).read(type, wanted, absent->values<std::uint8_t>(), true);
}

void patch_record(const row::Type& type, std::string_view before, std::string_view after, std::string_view unchanged,
                  Array<char>& out) {
    if (before.empty()) io::refuse_unknown_column(type, unchanged);
    const auto take_field = [](const row::Type& field, expr::packed::Source& record) {
        const char* const begin = record.rest.data();
        skip(field, record);
        return std::string_view(begin, record.rest.data());
    };
    expr::packed::Source old_fields{before.substr(1)};
    expr::packed::Source new_fields{after};
    out.append(new_fields.take(1));
    for (std::size_t field = 0; field < unchanged.size(); ++field) {
        const row::Type& field_type = type.fields()[field].type;
        const std::string_view kept = take_field(field_type, old_fields);
        const std::string_view given = take_field(field_type, new_fields);
        out.append(unchanged[field] != 0 ? kept : given);
    }
}

std::shared_ptr<Vector> absences(const ByteRows& packed) {
    return flags_where(packed.size(), [&](std::size_t row) { return packed[row].empty(); });
}

}  // namespace keyline::job
