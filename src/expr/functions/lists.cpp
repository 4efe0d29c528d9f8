#include "expr/functions/lists.hpp"

#include "expr/function.hpp"
#include "expr/functions/growth.hpp"
#include "expr/functions/json_path.hpp"
#include "expr/values/cast.hpp"
#include "expr/values/compare.hpp"
#include "expr/values/utf8.hpp"

#include <algorithm>
#include <array>

namespace keyline::expr {
namespace {

VectorPtr make_lists(const Call& call) {
    const auto size = static_cast<std::uint32_t>(call.arguments.size());
    Array<Pick> picks;
    auto out = each_row(call, [&](Cell cell) {
        for (std::uint32_t part = 0; part < size; ++part) {
            picks.push_back({part, static_cast<std::uint32_t>(at(call[part], cell.row()))});
        }
        return ListRange{static_cast<std::uint32_t>(picks.size()) - size, size};
    });
    out->children().push_back(interleave(call.arguments, picks));
    return out;
}

void bind_empty_list(Binding& binding) {
    auto empty = std::make_shared<Vector>(binding.step.type, 1);
    empty->values<ListRange>().front() = {};
    empty->children().push_back(row::all_null({}, 0));
    binding.arguments.push_back(constant_node(empty));
    binding.step.kernel = {[](const Call& call) { return call.arguments[0]; }};
}

VectorPtr element(const Call& call) {
    const Reader<ListRange> lists(call[0]);
    const Reader<Int> positions(call[1]);
    Array<Pick> picks(call.size);
    for (std::size_t row = 0; row < call.size; ++row) {
        const auto index = element_index(positions[row], lists[row].size);
        picks[row] = index ? Pick{0, lists[row].begin + static_cast<std::uint32_t>(*index)} : Pick{1, 0};
    }
    return interleave(std::array{call[0].children().front(), row::all_null(call.type, 1)}, picks);
}

/// The part of `size` elements from position `first` to position `last`.
ListRange slice_of(std::size_t size, Int first, Int last) {
    const auto whole = static_cast<Int>(size);
    const Int begin = std::clamp<Int>(first < 0 ? whole + first : first - 1, 0, whole);
    const Int end = std::clamp<Int>(last < 0 ? whole + last + 1 : last, begin, whole);
    return {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end - begin)};
}

VectorPtr slice_lists(const Call& call) {
    auto out = each_row(call, [](ListRange list, Int first, Int last) {
        const ListRange part = slice_of(list.size, first, last);
        return ListRange{list.begin + part.begin, part.size};
    });
    out->children() = call[0].children();
    return out;
}

Text slice_text(Text text, Int first, Int last) {
    const ListRange part = slice_of(utf8::length(text), first, last);
    return utf8::slice(text, part.begin, part.begin + part.size);
}

VectorPtr has_element(const Call& call) {
    return each_row(call, [&](Cell cell, ListRange list) -> Bool {
        const std::size_t row = at(call[1], cell.row());
        if (call[1].is_null(row)) return cell.null();
        for (std::uint32_t i = 0; i < list.size; ++i) {
            if (order(call[0].child(0), list.begin + i, call[1], row) == 0) return 1;
        }
        return 0;
    });
}

VectorPtr join_elements(const Call& call) {
    Array<char> out;
    const Vector& elements = call[0].child(0);
    return each_row(call, [&](Risky cell, ListRange list, Text separator) -> Text {
        out.clear();
        bool any = false;
        for (std::uint32_t i = list.begin; i < list.begin + list.size; ++i) {
            if (elements.is_null(i)) continue;
            if (std::exchange(any, true)) out.append(separator);
            out.append(elements.values<Text>()[i]);
            if (out.size() > most_made_bytes) return fail_as_too_long(cell);
        }
        if (!any && list.size != 0) return cell.null();
        return cell.copy(out);
    });
}

void bind_array_to_string(Binding& binding) {
    binding.arguments[0] = convert(std::move(binding.arguments[0]), Type::list(Type(Kind::string)));
    binding.step.kernel = {join_elements, true};
}

}  // namespace

VectorPtr text_lists(const Call& call, std::size_t strict,
                     const std::function<void(std::size_t, Text, Array<Text>&)>& cut) {
    Array<Text> pieces;
    auto out = each_row(call, [&](Cell cell, Text text) {
        const auto begin = static_cast<std::uint32_t>(pieces.size());
        cut(cell.row(), text, pieces);
        return ListRange{begin, static_cast<std::uint32_t>(pieces.size()) - begin};
    });
    inherit_nulls(call.arguments.first(strict), *out);
    auto elements = std::make_shared<Vector>(call.type.element(), pieces.size());
    std::copy(pieces.begin(), pieces.end(), elements->values<Text>().begin());
    elements->keep_text_of(call[0]);
    out->children().push_back(std::move(elements));
    return out;
}

Kernel join_lists(bool strict) {
    return {[strict](const Call& call) -> VectorPtr {
        std::vector<VectorPtr> elements;
        elements.reserve(call.arguments.size());
        for (const VectorPtr& lists : call.arguments) elements.push_back(lists->children().front());
        Array<Pick> picks;
        auto out = each_row(call, [&](Cell cell) {
            const auto begin = static_cast<std::uint32_t>(picks.size());
            for (std::uint32_t part = 0; part < elements.size(); ++part) {
                const ListRange list = Reader<ListRange>(call[part])[cell.row()];
                for (std::uint32_t i = 0; i < list.size; ++i) picks.push_back({part, list.begin + i});
            }
            return ListRange{begin, static_cast<std::uint32_t>(picks.size()) - begin};
        });
        if (strict) inherit_nulls(call.arguments, *out);
        out->children().push_back(interleave(elements, picks));
        return out;
    }};
}

Functions list_functions() {
    const Kernel has_part = lift([](Text text, Text part) { return text.find(part) != Text::npos; });
    return {
        {"list_value",
         "",
         "A list of its arguments: `[a, b]`.",
         "list_value(1, 2) = [1, 2]",
         {{"-> [T]", bind_empty_list}, {"T... -> [T]", Kernel{make_lists}}}},
        {"list_extract",
         "array_extract list_element",
         "One element, character or member: `a[i]`.",
         "[7, 8, 9][-1] = 9",
         {{"[T], int -> T", Kernel{element}},
          {"json, int -> json", json_extraction(false)},
          {"json, string -> json", json_extraction(false)},
          {"string, int -> string", lift([](Text text, Int position) {
               return element_index(position, utf8::length(text)) ? slice_text(text, position, position) : Text();
           })}}},
        {"list_slice",
         "array_slice",
         "From one position to another, both included: `a[i:j]`.",
         "[7, 8, 9][2:] = [8, 9]",
         {{"[T], int, int -> [T]", Kernel{slice_lists}},
          {"string, int, int -> string",
           lift([](Text text, Int first, Int last) { return slice_text(text, first, last); })}}},
        {"length",
         "len char_length character_length array_length",
         "The number of characters or elements.",
         "length('écu') = 3",
         {{"string -> int", lift([](Text text) { return static_cast<Int>(utf8::length(text)); })},
          {"[T] -> int", lift([](ListRange list) -> Int { return list.size; })}}},
        {"contains",
         "list_contains list_has array_contains",
         "Whether a string has a part, or a list an element.",
         "contains([1, 2], 2)",
         {{"string, string -> bool", has_part}, {"[T], T -> bool", Kernel{has_element}}}},
        {"is in",
         "",
         "`contains`, the other way round: `a in b`.",
         "2 in [1, 2]",
         {{"string, string -> bool", swapped(has_part)}, {"T, [T] -> bool", swapped({has_element})}}},
        {"array_to_string",
         "",
         "The elements that are not null, with a separator between them.",
         "array_to_string([1, null, 2], '-') = '1-2'",
         {{"[T], string -> string", bind_array_to_string}}},
    };
}

}  // namespace keyline::expr
