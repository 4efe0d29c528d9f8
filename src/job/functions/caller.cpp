#include "job/functions/caller.hpp"

#include "expr/values/cast.hpp"
#include "expr/values/cast_kernel.hpp"
#include "io/typed/rows.hpp"
#include "job/flow/formula.hpp"

#include <keyline/runner.hpp>

#include <fmt/core.h>

namespace keyline::job {
namespace {

/// Throws unless `given` has every field of `wanted`, and each converts without a `cast`. `path` leads to them.
void check_fit(const row::Type& given, const row::Type& wanted, const std::string& path, const YamlNode& call) {
    if (given.kind() == row::Kind::list && wanted.kind() == row::Kind::list) {
        return check_fit(given.element(), wanted.element(), path + "[]", call);
    }
    if (given.kind() != row::Kind::record || wanted.kind() != row::Kind::record) {
        if (expr::widens(given, wanted)) return;
        call.refuse(
            fmt::format("`{}` takes `{}` as {}, but gets {}", call.text, path, wanted.to_string(), given.to_string()),
            "change the function's input, or convert the record first with `map`, `set` or `key_by`");
    }
    for (const row::Field& field : wanted.fields()) {
        const std::string inner = fmt::format("{}.{}", path, field.name);
        const auto found = expr::find_field(given, field.name);
        if (!found) {
            call.refuse(fmt::format("`{}` takes `{}`, but the records have no such field", call.text, inner),
                        suggest(field.name, field_names(given), "they have"));
        }
        check_fit(given.fields()[*found].type, field.type, inner, call);
    }
}

Needs fields_read(const row::Type& given, const row::Type& wanted) {
    if (given.kind() != row::Kind::record) return Needs::whole_value();
    Needs needs;
    for (const row::Field& field : wanted.fields()) {
        needs.uses.fields.insert(given.fields()[*expr::find_field(given, field.name)].name);
    }
    return needs;
}

}  // namespace

Caller::Caller(const Function& function, const Shape& input, const YamlNode& call)
    : function_(function), compiled_(find_compiled(function)), result_(function.result()) {
    for (const auto& [name, is_key, wanted] : function.inputs) {
        row::Type given = is_key ? input.key_type() : input.value;
        check_fit(given, wanted.type, name->text, call);
        if (is_key) {
            reads_.uses.variables.insert("key");
        } else {
            given = reads_.add(fields_read(given, wanted.type)).part_of(given);
        }
        conversions_.push_back({given, expr::cast_kernel(given, wanted.type, false).value()});
    }
}

std::unique_ptr<detail::FunctionCalls> Caller::make_calls() const {
    KEYLINE_CHECK(compiled_ != nullptr);
    return compiled_->make();
}

std::vector<row::VectorPtr> Caller::arguments(const Batch& batch, Slot slot, Failures& failures) const {
    std::vector<row::VectorPtr> arguments;
    for (std::size_t i = 0; i < conversions_.size() && batch.size > 0; ++i) {
        const auto& [from, cast] = conversions_[i];
        const row::VectorPtr given = !function_.inputs[i].is_key ? project(batch.slots[slot], from)
                                     : batch.key                 ? batch.key
                                                                 : row::all_null(from, batch.size);
        arguments.push_back(cast.run({{&given, 1}, batch.size, function_.inputs[i].type.type, failures}));
    }
    return arguments;
}

const void* Caller::call_on_row(detail::FunctionCalls& calls, std::span<const row::VectorPtr> arguments,
                                std::uint32_t row, Failures& failures) const {
    try {
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            io::read_object(compiled_->arguments[i], function_.inputs[i].name->text, *arguments[i], row,
                            calls.argument(i));
        }
        return calls.call();
    } catch (const io::NullField& null) {
        failures.push_back(
            {row, fmt::format("field \"{}\" is null or missing; put `?` after its type if it may be", null.field)});
    } catch (...) {
        detail::note_failure(failures, row);
    }
    return nullptr;
}

Caller::Results Caller::call(detail::FunctionCalls& calls, const Batch& batch, Slot slot, std::size_t begin,
                             Failures& failures) const {
    Failures own;
    const std::vector<row::VectorPtr> converted = arguments(batch, slot, own);
    const row::VectorPtr& absent = batch.slots[slot == before_slot ? was_absent_slot : is_absent_slot];
    const row::VectorPtr skipped = absent_or_failed(absent, batch.size, own);
    Array<io::Part> results;
    auto row = static_cast<std::uint32_t>(begin);
    for (std::size_t made = 0; row < batch.size && made < batch_rows; ++row) {
        const void* const result =
            skipped->values<std::uint8_t>()[row] != 0 ? nullptr : call_on_row(calls, converted, row, own);
        results.push_back({result, row});
        if (result != nullptr && function_.kind == Operator::flat_map) made += compiled_->result.count(result);
    }
    row::VectorPtr values = io::to_vector(compiled_->result, result_, results, own);
    calls.clear();

    std::erase_if(own, [&](const Failure& failure) { return failure.row < begin || failure.row >= row; });
    if (absent) excuse(own, *absent);
    conceal(own, *function_.entry->document);
    for (Failure& failure : own) failure.reason = fmt::format("`call: {}`: {}", function_.name(), failure.reason);
    add_failures(failures, std::move(own));
    return {std::move(values), row};
}

}  // namespace keyline::job
