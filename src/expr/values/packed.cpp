#include "expr/values/packed.hpp"

#include "row/appender.hpp"

namespace keyline::expr::packed {
namespace {

using Unsigned128 = unsigned __int128;

void read_value(Source& in, row::Appender& out) {
    if (in.take(1).front() == null_tag) return out.add_null();
    out.add();
    switch (out.kind()) {
        case Kind::null: break;
        case Kind::boolean: return out.set<Bool>(in.take(1).front() != 0);
        case Kind::integer:
        case Kind::date:
        case Kind::timestamp: return out.set(in.integer());
        case Kind::floating: return out.set(in.floating());
        case Kind::decimal: return out.set(in.wide());
        case Kind::string:
        case Kind::bytes:
        case Kind::json: return out.set(in.text());
        case Kind::interval:
            return out.set(Interval{static_cast<std::int32_t>(in.integer()), static_cast<std::int32_t>(in.integer()),
                                    in.integer()});
        case Kind::list: {
            const ListRange list{out.children.front().size(), static_cast<std::uint32_t>(in.count())};
            for (std::uint32_t i = 0; i < list.size; ++i) read_value(in, out.children.front());
            return out.set(list);
        }
        case Kind::record:
            for (row::Appender& field : out.children) read_value(in, field);
    }
}

}  // namespace

void write(Int value, Array<char>& out) { detail::stored::write_count(out, detail::stored::zigzag(value)); }
void write(double value, Array<char>& out) { detail::stored::write_fixed(out, float_bits(value)); }
void write(Text text, Array<char>& out) { detail::stored::write_text(out, text); }

void write(Int128 value, Array<char>& out) {
    auto bits = detail::stored::zigzag<Unsigned128, Int128>(value);
    for (; bits >> 64 != 0; bits >>= 7) out.push_back(static_cast<char>(bits | 0x80));
    detail::stored::write_count(out, static_cast<std::uint64_t>(bits));
}

void write(const Vector& values, std::size_t row, Array<char>& out) {
    if (values.is_null(row)) return out.push_back(null_tag);
    out.push_back(value_tag);
    switch (values.type().kind()) {
        case Kind::null: break;
        case Kind::boolean: return out.push_back(static_cast<char>(values.values<Bool>()[row]));
        case Kind::integer:
        case Kind::date:
        case Kind::timestamp: return write(values.values<Int>()[row], out);
        case Kind::floating: return write(values.values<double>()[row], out);
        case Kind::decimal: return write(values.values<Int128>()[row], out);
        case Kind::string:
        case Kind::bytes:
        case Kind::json: return write(values.values<Text>()[row], out);
        case Kind::interval: {
            const Interval value = values.values<Interval>()[row];
            for (const Int part : {Int{value.months}, Int{value.days}, value.micros}) write(part, out);
            return;
        }
        case Kind::list: {
            const ListRange list = values.values<ListRange>()[row];
            detail::stored::write_count(out, list.size);
            for (std::uint32_t i = 0; i < list.size; ++i) write(values.child(0), list.begin + i, out);
            return;
        }
        case Kind::record:
            for (const VectorPtr& field : values.children()) write(*field, row, out);
    }
}

Int Source::integer() { return detail::stored::unzigzag(count()); }

Int128 Source::wide() {
    Unsigned128 bits = 0;
    for (int shift = 0; shift < 128; shift += 7) {
        const char byte = take(1).front();
        bits |= static_cast<Unsigned128>(byte & 0x7F) << shift;
        if ((byte & 0x80) == 0) return detail::stored::unzigzag<Int128, Unsigned128>(bits);
    }
    throw_malformed();
}

VectorPtr read(const Vector& bytes, const Type& type) {
    row::Appender builder(type, &bytes);
    for (std::size_t row = 0; row < bytes.size(); ++row) {
        if (bytes.is_null(row)) {
            builder.add_null();
        } else {
            Source in{bytes.values<Text>()[row]};
            read_value(in, builder);
        }
    }
    return builder.finish();
}

VectorPtr read_all(const Vector& bytes, const Type& type) {
    row::Appender builder(type, &bytes);
    for (const Text values : bytes.values<Text>()) {
        for (Source in{values}; !in.rest.empty();) read_value(in, builder);
    }
    return builder.finish();
}

}  // namespace keyline::expr::packed
