#include "expr/kernel.hpp"

#include <algorithm>
#include <array>

namespace keyline::expr {
namespace {

template <class T>
VectorPtr interleave_flat(std::span<const VectorPtr> parts, std::span<const Pick> picks) {
    auto out = std::make_shared<Vector>(parts.front()->type(), picks.size());
    std::vector<const T*> sources;
    sources.reserve(parts.size());
    bool has_nulls = false;
    for (const VectorPtr& part : parts) {
        sources.push_back(part->values<T>().data());
        has_nulls |= part->may_have_nulls();
        out->keep_text_of(*part);
    }
    T* values = out->values<T>().data();
    for (const Pick pick : picks) *values++ = sources[pick.part][pick.row];
    if (!has_nulls) return out;
    Array<std::uint8_t> nulls(picks.size());
    std::transform(picks.begin(), picks.end(), nulls.begin(),
                   [&](Pick pick) { return parts[pick.part]->is_null(pick.row); });
    out->set_nulls(nulls);
    return out;
}

VectorPtr interleave_any(std::span<const VectorPtr> parts, std::span<const Pick> picks) {
    Array<std::uint32_t> starts;
    starts.push_back(0);
    for (const VectorPtr& part : parts) starts.push_back(starts.back() + part->size());
    Array<std::uint32_t> rows;
    for (const Pick pick : picks) rows.push_back(starts[pick.part] + pick.row);
    return row::take(*row::concatenate(parts), rows);
}

Array<std::uint32_t> first_row(std::size_t times) {
    Array<std::uint32_t> rows(times);
    std::fill(rows.begin(), rows.end(), 0);
    return rows;
}

}  // namespace

Cell::Nothing Risky::fail(std::string reason) const {
    failures_.push_back({static_cast<std::uint32_t>(row_), std::move(reason)});
    return null();
}

void inherit_nulls(std::span<const VectorPtr> arguments, Vector& out) {
    for (const VectorPtr& argument : arguments) {
        if (!argument->may_have_nulls()) continue;
        if (argument->size() == out.size()) {
            out.set_nulls(argument->nulls());
        } else if (argument->is_null(0)) {
            for (std::size_t row = 0; row < out.size(); ++row) out.set_null(row);
        }
    }
}

Kernel swapped(Kernel kernel) {
    const auto run = [run = std::move(kernel.run)](const Call& call) {
        const std::array arguments{call.arguments[1], call.arguments[0]};
        return run({arguments, call.size, call.type, call.failures});
    };
    return {run, kernel.can_fail};
}

VectorPtr spread(VectorPtr argument, std::size_t size) {
    if (argument->size() == size) return argument;
    return row::take(*argument, first_row(size));
}

VectorPtr interleave(std::span<const VectorPtr> parts, std::span<const Pick> picks) {
    switch (parts.front()->type().kind()) {
        case Kind::boolean: return interleave_flat<Bool>(parts, picks);
        case Kind::integer:
        case Kind::date:
        case Kind::timestamp: return interleave_flat<Int>(parts, picks);
        case Kind::floating: return interleave_flat<double>(parts, picks);
        case Kind::decimal: return interleave_flat<Int128>(parts, picks);
        case Kind::string:
        case Kind::bytes:
        case Kind::json: return interleave_flat<Text>(parts, picks);
        default: return interleave_any(parts, picks);
    }
}

VectorPtr without_failed(VectorPtr values, const Failures& failures) {
    const auto is_null = [&](const Failure& failure) { return values->is_null(failure.row); };
    if (std::all_of(failures.begin(), failures.end(), is_null)) return values;
    Array<Pick> picks;
    for (std::uint32_t row = 0; row < values->size(); ++row) picks.push_back({0, row});
    for (const Failure& failure : failures) picks[failure.row] = {1, 0};
    return interleave(std::array{values, row::all_null(values->type(), 1)}, picks);
}

}  // namespace keyline::expr
