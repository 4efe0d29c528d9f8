#include "expr/function.hpp"
#include "expr/functions/growth.hpp"
#include "expr/functions/lists.hpp"
#include "expr/values/cast.hpp"
#include "expr/values/utf8.hpp"
#include "expr/values/value_text.hpp"
#include "row/json_reader.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>

namespace keyline::expr {
namespace {

/// A bound on positions that is past the end of any text, and far from overflow.
constexpr Int far = Int{1} << 40;

Kernel rewrites(void (*change)(Text, Array<char>&)) {
    return {[change](const Call& call) -> VectorPtr {
        Array<char> scratch;
        return each_row(call, [&](Cell cell, Text text) {
            change(text, scratch);
            return cell.copy(scratch);
        });
    }};
}

template <class Unwanted>
Text trim(Text text, bool left, bool right, Unwanted unwanted) {
    while (left && !text.empty() && unwanted(utf8::front(text))) text.remove_prefix(utf8::front(text).size());
    while (right && !text.empty() && unwanted(utf8::back(text))) text.remove_suffix(utf8::back(text).size());
    return text;
}

std::vector<Overload> trims(bool left, bool right) {
    return {{"string -> string", lift([=](Text text) { return trim(text, left, right, utf8::is_space); })},
            {"string, string -> string", lift([=](Text text, Text set) {
                 return trim(text, left, right, [set](Text character) { return set.find(character) != Text::npos; });
             })}};
}

/// A negative `start` counts from the end, and a negative `length` goes backwards.
Text substring(Text text, Int start, Int length) {
    start = std::clamp(start, -far, far);
    length = std::clamp(length, -2 * far, 2 * far);
    const Int begin = start < 0 ? static_cast<Int>(utf8::length(text)) + start : start - 1;
    return utf8::slice(text, std::min(begin, begin + length), std::max(begin, begin + length));
}

/// A negative `count` is all but that many.
Int characters_kept(Text text, Int count) {
    return count < 0 ? static_cast<Int>(utf8::length(text)) + std::max(count, -far) : std::min(count, far);
}

VectorPtr replace(const Call& call) {
    Array<char> out;
    return each_row(call, [&](Risky cell, Text text, Text from, Text to) {
        std::size_t found = from.empty() ? Text::npos : text.find(from);
        if (found == Text::npos) return text;
        out.clear();
        for (; found != Text::npos; found = text.find(from)) {
            out.append(text.substr(0, found));
            out.append(to);
            if (out.size() > most_made_bytes) return fail_as_too_long(cell);
            text.remove_prefix(found + from.size());
        }
        out.append(text);
        return cell.copy(out);
    });
}

/// A search for one byte needs no second call to compare the rest.
std::size_t find_part(Text text, Text part) { return part.size() == 1 ? text.find(part.front()) : text.find(part); }

/// Appends the pieces between separators, until there are `most`. An empty separator cuts between characters.
void add_pieces(Text text, Text separator, Array<Text>& pieces, std::size_t most = SIZE_MAX) {
    while (pieces.size() < most) {
        const std::size_t end = separator.empty() ? utf8::offset(text, 1) : find_part(text, separator);
        pieces.push_back(text.substr(0, end));
        if (end >= text.size()) return;
        text.remove_prefix(end + separator.size());
    }
}

VectorPtr split(const Call& call) {
    const Reader<Text> separators(call[1]);
    return text_lists(call, 1, [&](std::size_t row, Text text, Array<Text>& pieces) {
        if (call[1].is_null(at(call[1], row))) return pieces.push_back(text);
        add_pieces(text, separators[row], pieces);
    });
}

VectorPtr split_part(const Call& call) {
    Array<Text> pieces;
    return each_row(call, [&](Text text, Text separator, Int position) {
        pieces.clear();
        add_pieces(text, separator, pieces, position > 0 ? position : SIZE_MAX);
        const auto index = element_index(position, pieces.size());
        return index ? pieces[*index] : Text();
    });
}

/// Null arguments count as empty.
std::shared_ptr<Vector> join_texts(const Call& call) {
    std::vector<Reader<Text>> parts;
    parts.reserve(call.arguments.size());
    for (const VectorPtr& argument : call.arguments) parts.emplace_back(*argument);
    return each_row(call, [&](Cell cell) {
        std::size_t size = 0;
        for (const auto& part : parts) size += part[cell.row()].size();
        char* const begin = cell.arena().allocate(size);
        char* end = begin;
        for (const auto& part : parts) end = std::copy_n(part[cell.row()].data(), part[cell.row()].size(), end);
        return Text(begin, size);
    });
}

VectorPtr join_strictly(const Call& call) {
    auto joined = join_texts(call);
    inherit_nulls(call.arguments, *joined);
    return joined;
}

VectorPtr join_with_separator(const Call& call) {
    Array<char> out;
    return each_row(call, [&](Cell cell, Text separator) {
        out.clear();
        Text before;
        for (const VectorPtr& part : call.arguments.subspan(1)) {
            if (part->is_null(at(*part, cell.row()))) continue;
            out.append(std::exchange(before, separator));
            out.append(Reader<Text>(*part)[cell.row()]);
        }
        return cell.copy(out);
    });
}

Binder as_strings(Kernel kernel) {
    return [kernel = std::move(kernel)](Binding& binding) {
        for (Node& argument : binding.arguments) argument = convert(std::move(argument), Type(Kind::string));
        binding.step.kernel = kernel;
    };
}

std::vector<Overload> digests(const char* algorithm) {
    const Binder bind = [algorithm](Binding& binding) {
        const std::shared_ptr<EVP_MD> kind(EVP_MD_fetch(nullptr, algorithm, nullptr), EVP_MD_free);
        if (!kind) refuse(binding.place, fmt::format("this system's OpenSSL has no {}", algorithm));
        binding.step.kernel.run = [kind](const Call& call) -> VectorPtr {
            const std::shared_ptr<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
            return each_row(call, [&](Cell cell, Text text) {
                std::array<unsigned char, EVP_MAX_MD_SIZE> digest;
                unsigned size = 0;
                KEYLINE_CHECK(EVP_DigestInit_ex(context.get(), kind.get(), nullptr) == 1 &&
                              EVP_DigestUpdate(context.get(), text.data(), text.size()) == 1 &&
                              EVP_DigestFinal_ex(context.get(), digest.data(), &size) == 1);
                char* const hex = cell.arena().allocate(2 * size);
                for (unsigned i = 0; i < 2 * size; ++i)
                    hex[i] = "0123456789abcdef"[(digest[i / 2] >> (i % 2 == 0 ? 4 : 0)) & 15];
                return Text(hex, 2 * size);
            });
        };
    };
    return {{"string -> string", bind}, {"bytes -> string", bind}};
}

Kernel decode() {
    return lift([](Risky cell, Text bytes) -> Text {
        if (row::is_utf8(bytes)) return bytes;
        return cell.fail("the bytes given to `decode` are not UTF-8");
    });
}

}  // namespace

Functions string_functions() {
    return {
        {"lower", "lcase", "In lower case.", "lower('ÉCU') = 'écu'", {{"string -> string", rewrites(utf8::to_lower)}}},
        {"upper", "ucase", "In upper case.", "upper('écu') = 'ÉCU'", {{"string -> string", rewrites(utf8::to_upper)}}},
        {"nfc_normalize",
         "",
         "With each accent joined to its letter, as keyboards type them.",
         "nfc_normalize('é') = 'é'",
         {{"string -> string", rewrites(utf8::to_composed)}}},
        {"trim", "", "Without spaces, or the given characters, at either end.", "trim(' a ') = 'a'", trims(true, true)},
        {"ltrim", "", "As `trim`, at the start.", "ltrim('007', '0') = '7'", trims(true, false)},
        {"rtrim", "", "As `trim`, at the end.", "rtrim('a/', '/') = 'a'", trims(false, true)},
        {"substr",
         "substring",
         "The characters from a position on, or so many of them.",
         "substr('hello', 2, 3) = 'ell'",
         {{"string, int -> string", lift([](Text text, Int start) { return substring(text, start, 2 * far); })},
          {"string, int, int -> string",
           lift([](Text text, Int start, Int length) { return substring(text, start, length); })}}},
        {"left",
         "",
         "The first characters.",
         "left('hello', 2) = 'he'",
         {{"string, int -> string",
           lift([](Text text, Int count) { return utf8::slice(text, 0, characters_kept(text, count)); })}}},
        {"right",
         "",
         "The last characters.",
         "right('hello', 2) = 'lo'",
         {{"string, int -> string", lift([](Text text, Int count) {
               return utf8::slice(text, static_cast<Int>(utf8::length(text)) - characters_kept(text, count), far);
           })}}},
        {"replace",
         "",
         "With each occurrence of the second replaced by the third.",
         "replace('a-b', '-', '+') = 'a+b'",
         {{"string, string, string -> string", Kernel{replace, true}}}},
        {"split",
         "string_split str_split string_to_array",
         "The pieces between separators.",
         "split('a,b', ',') = ['a', 'b']",
         {{"string, string -> [string]", Kernel{split}}}},
        {"split_part",
         "",
         "One piece of `split`, or an empty string.",
         "split_part('a,b', ',', -1) = 'b'",
         {{"string, string, int -> string", Kernel{split_part}}}},
        {"||",
         "",
         "Two values joined. Null if either is.",
         "'a' || 1 = 'a1'",
         {{"string, string -> string", Kernel{join_strictly}},
          {"bytes, bytes -> bytes", Kernel{join_strictly}},
          {"[T], [T] -> [T]", join_lists(true)},
          {"any, any -> string", as_strings({join_strictly})}}},
        {"concat",
         "",
         "Its arguments joined, without those that are null.",
         "concat('a', null, 1) = 'a1'",
         {{"string... -> string", Kernel{join_texts}},
          {"[T]... -> [T]", join_lists(false)},
          {"any... -> string", as_strings({join_texts})}}},
        {"concat_ws",
         "",
         "As `concat`, with the first argument between the others.",
         "concat_ws('-', 1, null, 2) = '1-2'",
         {{"string, any... -> string", as_strings({join_with_separator})}}},
        {"starts_with",
         "prefix",
         "Whether the first starts with the second.",
         "starts_with('hello', 'he')",
         {{"string, string -> bool", lift([](Text text, Text part) { return text.starts_with(part); })}}},
        {"ends_with",
         "suffix",
         "Whether the first ends with the second.",
         "ends_with('hello', 'lo')",
         {{"string, string -> bool", lift([](Text text, Text part) { return text.ends_with(part); })}}},
        {"strpos",
         "instr",
         "Where the second first occurs in the first, or 0.",
         "strpos('hello', 'l') = 3",
         {{"string, string -> int", lift([](Text text, Text part) -> Int {
               const std::size_t found = text.find(part);
               return found == Text::npos ? 0 : static_cast<Int>(utf8::length(text.substr(0, found))) + 1;
           })}}},
        {"sha256", "", "The SHA-256 hash, in hexadecimal.", "sha256('') like 'e3b0c442%'", digests("SHA256")},
        {"md5", "", "The MD5 hash, in hexadecimal.", "md5('') like 'd41d8cd9%'", digests("MD5")},
        {"encode",
         "",
         "A string's UTF-8 bytes.",
         "octet_length(encode('é')) = 2",
         {{"string -> bytes", lift([](Text text) { return text; })}}},
        {"decode",
         "",
         "The string that UTF-8 bytes spell.",
         "decode('\\xC3\\xA9'::bytes) = 'é'",
         {{"bytes -> string", decode()}}},
        {"octet_length",
         "",
         "The number of bytes.",
         "octet_length('ab'::bytes) = 2",
         {{"bytes -> int", lift([](Text bytes) { return static_cast<Int>(bytes.size()); })}}},
    };
}

}  // namespace keyline::expr
