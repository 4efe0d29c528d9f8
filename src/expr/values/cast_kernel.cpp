#include "expr/values/cast_kernel.hpp"

#include "expr/values/cast.hpp"
#include "expr/values/value_text.hpp"
#include "row/json_cast.hpp"
#include "row/json_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::expr {
namespace {

VectorPtr run_on(const Kernel& kernel, const VectorPtr& values, const Type& type, Failures& failures) {
    if (values->size() == 0) return row::all_null(type, 0);
    return kernel.run({{&values, 1}, values->size(), type, failures});
}

/// The text that `write(row, out)` gives for each row that is not null.
template <class Write>
VectorPtr written(const Call& call, const Write& write) {
    auto out = std::make_shared<Vector>(call.type, call.size);
    inherit_nulls(call.arguments, *out);
    Array<char> text;
    for (std::size_t row = 0; row < call.size; ++row) {
        if (out->is_null(row)) continue;
        text.clear();
        write(at(call[0], row), text);
        out->values<Text>()[row] = out->arena().copy({text.data(), text.size()});
    }
    return out;
}

VectorPtr to_string(const Call& call) {
    return written(call, [&](std::size_t row, Array<char>& out) { write_text(call[0], row, out); });
}

VectorPtr from_json(const Call& call) {
    const VectorPtr texts = spread(call.arguments[0], call.size);
    Failures failures;
    VectorPtr values = row::from_json(*texts, call.type, row::Loss::round, failures);
    for (const Failure& failure : failures) {
        call.failures.push_back({failure.row, fmt::format("cannot cast {} to {}: {}", shown(*texts, failure.row),
                                                          call.type.to_string(), failure.reason)});
    }
    return values;
}

VectorPtr cast_lists(const Call& call, const Kernel& element_cast) {
    // The child may hold elements that no row uses, and those must not fail.
    Array<std::uint32_t> used;
    Array<std::uint32_t> owners;
    auto out = each_row(call, [&](Cell cell, ListRange list) {
        for (std::uint32_t i = 0; i < list.size; ++i) {
            used.push_back(list.begin + i);
            owners.push_back(cell.row());
        }
        return ListRange{static_cast<std::uint32_t>(used.size()) - list.size, list.size};
    });
    Failures failures;
    out->children().push_back(run_on(element_cast, row::take(call[0].child(0), used), call.type.element(), failures));
    for (Failure& failure : failures) {
        out->set_null(owners[failure.row]);
        call.failures.push_back({owners[failure.row], std::move(failure.reason)});
    }
    return out;
}

/// Fields go by name. One that the source lacks is null.
std::optional<Kernel> record_cast(const Type& from, const Type& to, bool or_null) {
    std::vector<std::pair<std::optional<std::size_t>, Kernel>> fields;
    bool can_fail = false;
    for (const row::Field& field : to.fields()) {
        const auto source = find_field(from, field.name);
        auto kernel = cast_kernel(source ? from.fields()[*source].type : Type(), field.type, or_null);
        if (!kernel) return std::nullopt;
        can_fail |= kernel->can_fail;
        fields.emplace_back(source, std::move(*kernel));
    }
    if (std::none_of(fields.begin(), fields.end(), [](const auto& field) { return field.first; })) return std::nullopt;
    const auto run = [fields](const Call& call) -> VectorPtr {
        const VectorPtr records = spread(call.arguments[0], call.size);
        auto out = std::make_shared<Vector>(call.type, call.size);
        inherit_nulls(call.arguments, *out);
        for (const auto& [source, kernel] : fields) {
            const Type& type = call.type.fields()[out->children().size()].type;
            out->children().push_back(
                run_on(kernel, source ? records->children()[*source] : records, type, call.failures));
        }
        return out;
    };
    return Kernel{run, can_fail};
}

std::optional<Kernel> failing_cast(const Type& from, const Type& to, bool or_null) {
    const bool is_nested = to.kind() == Kind::list || to.kind() == Kind::record;
    if (from == to) return Kernel{[](const Call& call) { return spread(call.arguments[0], call.size); }};
    if (from.kind() == Kind::null) return Kernel{[](const Call& call) { return row::all_null(call.type, call.size); }};
    if (to.kind() == Kind::string) {
        return from.kind() == Kind::json ? lift([](Text text) { return text; }) : Kernel{to_string};
    }
    if (from.kind() == Kind::json && to.kind() == Kind::interval) return std::nullopt;
    if (from.kind() == Kind::json || (from.kind() == Kind::string && (is_nested || to.kind() == Kind::json))) {
        return Kernel{from_json, true};
    }
    if (to.kind() == Kind::json) return Kernel{to_json};
    if (!is_nested) return scalar_cast_kernel(from, to);
    if (from.kind() != to.kind()) return std::nullopt;
    if (to.kind() == Kind::record) return record_cast(from, to, or_null);
    const auto element = cast_kernel(from.element(), to.element(), or_null);
    if (!element) return std::nullopt;
    return Kernel{[element](const Call& call) { return cast_lists(call, *element); }, element->can_fail};
}

}  // namespace

VectorPtr to_json(const Call& call) {
    const row::JsonWriter writer(call[0]);
    return written(call, [&](std::size_t row, Array<char>& out) { writer.write(row, out); });
}

std::optional<Kernel> cast_kernel(const Type& from, const Type& to, bool or_null) {
    std::optional<Kernel> kernel = failing_cast(from, to, or_null);
    if (!kernel || !or_null || !kernel->can_fail) return kernel;
    return Kernel{[run = std::move(kernel->run)](const Call& call) {
        Failures ignored;
        return run({call.arguments, call.size, call.type, ignored});
    }};
}

}  // namespace keyline::expr
