#include "cli/generate/cpp_names.hpp"

#include "base/diagnostic.hpp"
#include "row/normal_form.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <utf8proc.h>

namespace keyline::cli {
namespace {

constexpr std::string_view reserved_in_cpp =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue contract_assert "
    "decltype default delete do double dynamic_cast else enum explicit export extern false float for friend goto if "
    "import inline int long module mutable namespace new noexcept not not_eq nullptr operator or or_eq private "
    "protected "
    "public register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct "
    "switch "
    "template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq "
    // Macros, and the namespaces that the generated code uses.
    "alloca assert errno i386 linux math_errhandling offsetof sched_priority setjmp stderr stdin stdout unix va_arg "
    "va_copy va_end va_start keyline std ";

bool is_capital(utf8proc_int32_t letter) { return utf8proc_category(letter) == UTF8PROC_CATEGORY_LU; }

bool starts_identifier(utf8proc_int32_t letter) {
    const utf8proc_category_t category = utf8proc_category(letter);
    constexpr utf8proc_int32_t vertical_tilde = 0x2E2F;  // A letter that C++ takes for punctuation.
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO && letter != vertical_tilde;
}

bool continues_identifier(utf8proc_int32_t letter) {
    const utf8proc_category_t category = utf8proc_category(letter);
    return starts_identifier(letter) || category == UTF8PROC_CATEGORY_ND || category == UTF8PROC_CATEGORY_MN ||
           category == UTF8PROC_CATEGORY_MC;
}

using NameWord = std::vector<utf8proc_int32_t>;

/// In lower case, and in the normal form that C++ demands. A capital after any other letter starts a word.
std::vector<NameWord> words_of_name(std::string_view name) {
    const std::string plain = row::normalized(as_utf8(name), row::NormalForm::plain);
    const auto* const normal = reinterpret_cast<const utf8proc_uint8_t*>(plain.data());
    const utf8proc_ssize_t size = std::ssize(plain);
    std::vector<NameWord> words;
    utf8proc_int32_t letter = ' ';
    for (utf8proc_ssize_t at = 0; at < size;) {
        const utf8proc_int32_t previous = letter;
        at += utf8proc_iterate(normal + at, size - at, &letter);
        if (!continues_identifier(letter)) continue;
        if (!continues_identifier(previous) || (is_capital(letter) && !is_capital(previous))) words.emplace_back();
        words.back().push_back(utf8proc_tolower(letter));
    }
    return words;
}

void append_word(std::string& identifier, const NameWord& word) {
    for (const utf8proc_int32_t letter : word) {
        utf8proc_uint8_t bytes[4];
        identifier.append(bytes, bytes + utf8proc_encode_char(letter, bytes));
    }
}

}  // namespace

std::string snake_case(std::string_view name) {
    std::string identifier;
    for (const NameWord& word : words_of_name(name)) {
        if (!identifier.empty() || name.starts_with('_') || !starts_identifier(word.front())) identifier += '_';
        append_word(identifier, word);
    }
    const bool is_reserved = reserved_in_cpp.find(fmt::format(" {} ", identifier)) != std::string_view::npos;
    return is_reserved ? identifier + '_' : identifier;
}

std::string camel_case(std::string_view name) {
    std::string identifier;
    for (NameWord& word : words_of_name(name)) {
        word.front() = utf8proc_toupper(word.front());
        if (identifier.empty() && !is_capital(word.front())) identifier = "Type";
        append_word(identifier, word);
    }
    return identifier;
}

std::string string_literal(std::string_view text) {
    // Two question marks might start a trigraph.
    return fmt::format("\"{}\"", absl::StrReplaceAll(absl::CEscape({text.data(), text.size()}), {{"??", "\\?\\?"}}));
}

std::string CppScope::claim(const std::string& identifier, const job::YamlNode& where, bool is_value) {
    const std::string& name = is_value ? where.text : where.name;
    const auto [owner, is_new] = owners_.emplace(identifier, name);
    if (is_new && !identifier.empty()) return identifier;
    const std::string message =
        identifier.empty() ? fmt::format("`{}` has no letter or digit to make a C++ name of", name)
                           : fmt::format("`{}` and `{}` would both be `{}` in C++", owner->second, name, identifier);
    constexpr const char* help = "rename it; a `map` before the `call` can give a record's field another name";
    if (is_value) where.refuse(message, help);
    where.refuse_name(message, help);
}

std::string CppScope::invent(const std::string& wanted) {
    std::string identifier = wanted;
    for (int number = 2; !owners_.emplace(identifier, "").second; ++number)
        identifier = wanted + std::to_string(number);
    return identifier;
}

}  // namespace keyline::cli
