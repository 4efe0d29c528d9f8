#include "expr/function.hpp"
#include "expr/values/cast.hpp"
#include "expr/values/cast_kernel.hpp"
#include "expr/values/compare.hpp"

#include <fmt/core.h>

#include <array>

namespace keyline::expr {
namespace {

/// Makes null the rows of `out` that have a null argument and no argument equal to `decisive`.
VectorPtr with_unknowns(const Call& call, std::shared_ptr<Vector> out, Bool decisive) {
    if (!call[0].may_have_nulls() && !call[1].may_have_nulls()) return out;
    const Reader<Bool> left(call[0]);
    const Reader<Bool> right(call[1]);
    Array<std::uint8_t> nulls(call.size);
    for (std::size_t row = 0; row < call.size; ++row) {
        const bool left_null = call[0].is_null(at(call[0], row));
        const bool right_null = call[1].is_null(at(call[1], row));
        const bool decided = (!left_null && left[row] == decisive) || (!right_null && right[row] == decisive);
        nulls[row] = (left_null || right_null) && !decided;
    }
    out->set_nulls(nulls);
    return out;
}

VectorPtr disjunction(const Call& call) {
    const Reader<Bool> left(call[0]);
    const Reader<Bool> right(call[1]);
    return with_unknowns(call, each_row(call, [=](Cell cell) -> Bool { return left[cell.row()] | right[cell.row()]; }),
                         1);
}

Binder connective(VectorPtr (*combine)(const Call&), Evaluation narrowed) {
    return [=](Binding& binding) {
        binding.step.kernel = {combine};
        if (binding.arguments[1].can_fail) binding.step.evaluation = narrowed;
    };
}

VectorPtr is_null(const Call& call) {
    return each_row(call, [&](Cell cell) { return call[0].is_null(at(call[0], cell.row())); });
}

/// The two are compared in their common type, but the result keeps the type of the first.
void bind_nullif(Binding& binding) {
    Node& value = binding.arguments[0];
    Node& other = binding.arguments[1];
    other.untyped = other.kind() == Kind::string && other.is_constant();
    const std::optional<Type> common = common_type(std::array<const Node*, 2>{&value, &other});
    if (!common) {
        refuse(binding.place,
               fmt::format("`nullif` cannot compare {} with {}", value.type().to_string(), other.type().to_string()));
    }
    other = convert(std::move(other), *common);
    const Kernel widen = *cast_kernel(value.type(), *common, true);
    binding.step.type = value.type();
    binding.step.kernel.run = [widen, type = *common, equal = comparison(*common, Outcomes::equal)](const Call& call) {
        const std::array sides{widen.run({call.arguments.first(1), call.size, type, call.failures}), call.arguments[1]};
        const VectorPtr same = equal.run({sides, call.size, Type(Kind::boolean), call.failures});
        Array<Pick> picks(call.size);
        for (std::size_t row = 0; row < call.size; ++row) {
            const auto own = static_cast<std::uint32_t>(at(call[0], row));
            picks[row] = same->values<Bool>()[row] != 0 ? Pick{1, 0} : Pick{0, own};
        }
        return interleave(std::array{call.arguments[0], row::all_null(call.type, 1)}, picks);
    };
}

Binder evaluated_as(Evaluation evaluation) {
    return [evaluation](Binding& binding) { binding.step.evaluation = evaluation; };
}

}  // namespace

VectorPtr conjunction(const Call& call) {
    const Reader<Bool> left(call[0]);
    const Reader<Bool> right(call[1]);
    return with_unknowns(call, each_row(call, [=](Cell cell) -> Bool { return left[cell.row()] & right[cell.row()]; }),
                         0);
}

Functions logic_functions() {
    return {
        {"and",
         "",
         "False if either is, else null if either is.",
         "not (null and false)",
         {{"bool, bool -> bool", connective(conjunction, Evaluation::unless_false)}}},
        {"or",
         "",
         "True if either is, else null if either is.",
         "null or true",
         {{"bool, bool -> bool", connective(disjunction, Evaluation::unless_true)}}},
        {"not", "", "The opposite.", "not false", {{"bool -> bool", lift([](Bool value) { return value == 0; })}}},
        {"is null", "", "Whether a value is null.", "null is null", {{"any -> bool", Kernel{is_null}}}},
        {"coalesce",
         "ifnull",
         "The first argument that is not null.",
         "coalesce(null, 2, 3) = 2",
         {{"T... -> T", evaluated_as(Evaluation::coalesce)}}},
        {"if",
         "",
         "The second argument where the first is true, else the third.",
         "if(1 > 2, 'a', 'b') = 'b'",
         {{"bool, T, T -> T", evaluated_as(Evaluation::searched_case)}}},
        {"nullif",
         "",
         "Null if the two are equal, else the first.",
         "nullif(0, 0) is null",
         {{"any, any -> any", bind_nullif}}},
    };
}

}  // namespace keyline::expr
