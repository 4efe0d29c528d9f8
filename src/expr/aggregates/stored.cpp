#include "expr/aggregates/stored.hpp"

#include "expr/values/cast.hpp"
#include "expr/values/decimal.hpp"
#include "expr/values/packed.hpp"
#include "row/key.hpp"

#include <bit>
#include <cmath>

namespace keyline::expr::stored {
namespace {

using Write = void (*)(const Vector&, std::size_t, Array<char>&);

Node written(Node node, std::string name, Write write, Nulls nulls) {
    const auto run = [write, nulls](const Call& call) -> VectorPtr {
        Array<char> scratch;
        auto out = each_row(call, [&](Cell cell) {
            scratch.clear();
            write(call[0], at(call[0], cell.row()), scratch);
            return cell.copy(scratch);
        });
        if (nulls == Nulls::skip) inherit_nulls(call.arguments, *out);
        return out;
    };
    return then(std::move(node),
                {std::move(name) + (nulls == Nulls::keep ? " with nulls" : ""), Type(Kind::bytes), {run}});
}

/// Turns a float's bits into an int that sorts as the float does, and back.
Int flip_negative(Int bits) { return bits < 0 ? bits ^ std::numeric_limits<Int>::max() : bits; }

Int sortable_float(double value) { return flip_negative(std::bit_cast<Int>(std::isnan(value) ? std::nan("") : value)); }

bool is_narrow(const Type& type) { return type.kind() == Kind::decimal && type.precision() <= decimal::narrow_digits; }

bool is_native(const Type& type) {
    return is_text(type) || type.kind() == Kind::integer || type.kind() == Kind::date || type.kind() == Kind::timestamp;
}

/// The key, which is never the start of another, then the packed value, then where that starts.
void write_sortable(const Vector& values, std::size_t row, Array<char>& out) {
    row::write_key(values, row, out);
    const auto key_size = static_cast<std::uint32_t>(out.size());
    packed::write(values, row, out);
    std::memcpy(out.extend(sizeof key_size), &key_size, sizeof key_size);
}

Text value_in_sortable(Text bytes) {
    std::uint32_t key_size = 0;
    if (bytes.size() < sizeof key_size) packed::throw_malformed();
    std::memcpy(&key_size, bytes.data() + bytes.size() - sizeof key_size, sizeof key_size);
    packed::Source in{bytes};
    in.take(key_size);
    return in.rest;
}

}  // namespace

bool is_text(const Type& type) {
    return type.kind() == Kind::string || type.kind() == Kind::bytes || type.kind() == Kind::json;
}

Node packed(Node node, Nulls nulls) { return written(std::move(node), "packed", packed::write, nulls); }

Node unpacked(Node node, const Type& type) {
    return then(std::move(node),
                {"unpacked", type, {[](const Call& call) { return packed::read(call[0], call.type); }}});
}

Node key(Node node, Nulls nulls) { return written(std::move(node), "key", row::write_key, nulls); }

Node by_order(Node node) {
    if (node.kind() == Kind::floating) {
        return then(std::move(node),
                    {"by order", Type(Kind::integer), lift([](double x) { return sortable_float(x + 0.0); })});
    }
    if (is_native(node.type()) || is_narrow(node.type()) || node.kind() == Kind::boolean)
        return sortable(std::move(node));
    return key(std::move(node), Nulls::skip);
}

Node sortable(Node node) {
    const Type integer(Kind::integer);
    if (is_native(node.type())) return node;
    if (node.kind() == Kind::boolean) return convert(std::move(node), integer);
    if (node.kind() == Kind::floating)
        return then(std::move(node), {"sortable", integer, lift([](double x) { return sortable_float(x); })});
    if (is_narrow(node.type()))
        return then(std::move(node), {"unscaled", integer, lift([](Int128 x) { return static_cast<Int>(x); })});
    return written(std::move(node), "sortable", write_sortable, Nulls::skip);
}

Node from_sortable(Node node, const Type& type) {
    if (is_native(type) || type.kind() == Kind::boolean) return convert(std::move(node), type);
    if (type.kind() == Kind::floating) {
        return then(std::move(node),
                    {"float", type, lift([](Int bits) { return std::bit_cast<double>(flip_negative(bits)); })});
    }
    if (is_narrow(type)) return then(std::move(node), {"scaled", type, lift([](Int x) -> Int128 { return x; })});
    node = then(std::move(node),
                {"value", Type(Kind::bytes), lift([](Cell, Text bytes) { return value_in_sortable(bytes); })});
    return unpacked(std::move(node), type);
}

}  // namespace keyline::expr::stored
