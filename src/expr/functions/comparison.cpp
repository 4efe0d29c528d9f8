#include "expr/function.hpp"
#include "expr/values/compare.hpp"

#include <algorithm>
#include <array>

namespace keyline::expr {
namespace {

std::vector<Overload> compares(Outcomes outcomes) {
    return {{"T, T -> bool", [outcomes](Binding& b) { b.step.kernel = comparison(b.arguments[0].type(), outcomes); }}};
}

VectorPtr compare_arguments(const Call& call, std::size_t a, std::size_t b, const Kernel& kernel) {
    return kernel.run({std::array{call.arguments[a], call.arguments[b]}, call.size, call.type, call.failures});
}

void bind_between(Binding& binding) {
    const Type& type = binding.arguments[0].type();
    binding.step.kernel.run = [above = comparison(type, Outcomes::at_least),
                               below = comparison(type, Outcomes::at_most)](const Call& call) {
        const std::array sides{compare_arguments(call, 0, 1, above), compare_arguments(call, 0, 2, below)};
        return conjunction({sides, call.size, call.type, call.failures});
    };
}

void bind_distinct(Binding& binding) {
    binding.step.kernel.run = [unequal = comparison(binding.arguments[0].type(), Outcomes::unequal)](const Call& call) {
        VectorPtr known = unequal.run(call);
        if (!known->may_have_nulls()) return known;
        const Reader<Bool> differs(*known);
        return VectorPtr(each_row(call, [&](Cell cell) {
            const std::size_t row = cell.row();
            return differs[row] != 0 || call[0].is_null(at(call[0], row)) != call[1].is_null(at(call[1], row));
        }));
    };
}

VectorPtr is_among(const Call& call) {
    return each_row(call, [&](Cell cell) -> Bool {
        const std::size_t row = at(call[0], cell.row());
        bool unknown = call[0].is_null(row);
        if (unknown) return cell.null();
        for (const VectorPtr& item : call.arguments.subspan(1)) {
            if (order(call[0], row, *item, at(*item, cell.row())) == 0) return 1;
            unknown |= item->is_null(at(*item, cell.row()));
        }
        if (unknown) return cell.null();
        return 0;
    });
}

/// Searches the constant items in a sorted copy. They become one list, so that a batch costs no more for many of them.
template <class T, class Less>
void bind_constant_items(Binding& binding, Less less) {
    std::vector<Node> items(binding.arguments.begin() + 1, binding.arguments.end());
    binding.arguments.resize(1);
    binding.arguments.push_back(call_function("list_value", std::move(items), binding.place));
    const VectorPtr values = binding.arguments.back().constant->children().front();
    std::vector<T> sorted;
    for (std::size_t row = 0; row < values->size(); ++row) {
        if (!values->is_null(row)) sorted.push_back(values->values<T>()[row]);
    }
    std::sort(sorted.begin(), sorted.end(), less);
    binding.step.kernel = lift([sorted, less, values](Cell cell, T value) -> Bool {
        const bool found = std::binary_search(sorted.begin(), sorted.end(), value, less);
        if (!found && sorted.size() < values->size()) return cell.null();
        return found;
    });
}

void bind_in(Binding& binding) {
    const Kind kind = binding.arguments[0].kind();
    const bool are_constant = std::all_of(binding.arguments.begin() + 1, binding.arguments.end(),
                                          [](const Node& item) { return item.is_constant(); });
    if (are_constant && (kind == Kind::integer || kind == Kind::date || kind == Kind::timestamp)) {
        bind_constant_items<Int>(binding, std::less<>());
    } else if (are_constant && kind == Kind::string) {
        bind_constant_items<Text>(binding,
                                  [](Text a, Text b) { return a.size() == b.size() ? a < b : a.size() < b.size(); });
    } else {
        binding.step.kernel = {is_among};
    }
}

/// The least argument that is not null, or with a `sign` of 1, the greatest.
Kernel extreme(int sign) {
    return {[sign](const Call& call) {
        Array<Pick> picks(call.size);
        for (std::size_t row = 0; row < call.size; ++row) {
            Pick best{0, static_cast<std::uint32_t>(at(call[0], row))};
            for (std::uint32_t part = 1; part < call.arguments.size(); ++part) {
                const auto own = static_cast<std::uint32_t>(at(call[part], row));
                if (call[part].is_null(own)) continue;
                const Vector& rival = call[best.part];
                if (rival.is_null(best.row) || order(call[part], own, rival, best.row) == sign) best = {part, own};
            }
            picks[row] = best;
        }
        return interleave(call.arguments, picks);
    }};
}

}  // namespace

Functions comparison_functions() {
    return {
        {"=", "==", "Whether two values are equal.", "1 = 1.0", compares(Outcomes::equal)},
        {"<>", "!=", "Whether two values differ.", "'a' <> 'A'", compares(Outcomes::unequal)},
        {"<", "", "Whether the first comes before the second.", "[1] < [1, 0]", compares(Outcomes::less)},
        {"<=", "", "Whether the first is at most the second.", "2 <= 2", compares(Outcomes::at_most)},
        {">", "", "Whether the first comes after the second.", "'b' > 'a'", compares(Outcomes::greater)},
        {">=", "", "Whether the first is at least the second.", "3 >= 2", compares(Outcomes::at_least)},
        {"between",
         "",
         "Whether a value lies in a range, ends included.",
         "2 between 1 and 2",
         {{"T, T, T -> bool", bind_between}}},
        {"is distinct from",
         "",
         "As `<>`, but null is a value like any other.",
         "1 is distinct from null",
         {{"T, T -> bool", bind_distinct}}},
        {"in", "", "Whether a value equals one of several.", "2 in (1, 2)", {{"T, T... -> bool", bind_in}}},
        {"least", "", "The least argument that is not null.", "least(2, null, 1) = 1", {{"T... -> T", extreme(-1)}}},
        {"greatest",
         "",
         "The greatest argument that is not null.",
         "greatest(2, null, 1) = 2",
         {{"T... -> T", extreme(1)}}},
    };
}

}  // namespace keyline::expr
