#include "expr/function.hpp"
#include "expr/functions/growth.hpp"
#include "expr/functions/prepared.hpp"
#include "expr/values/utf8.hpp"
#include "expr/values/value_text.hpp"
#include "row/regex_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <thread>

namespace keyline::expr {
namespace {

using Piece = re2::StringPiece;

constexpr Int last_group = 9;

Piece piece_of(Text text) { return {text.data() == nullptr ? "" : text.data(), text.size()}; }
Text text_in(Piece piece) { return {piece.data(), piece.size()}; }

/// Threads that share an `RE2` contend for its lock in every match, so each compiles its own.
class Regexp {
public:
    Regexp(Text pattern, const RE2::Options& options)
        : original_(std::make_shared<row::RegexSearch>(pattern, options)) {}

    const RE2* operator->() const { return &**this; }
    const RE2& operator*() const { return search().pattern(); }
    const row::RegexSearch& search() const {
        if (std::this_thread::get_id() == maker_) return *original_;
        thread_local std::map<std::shared_ptr<const row::RegexSearch>, row::RegexSearch> copies;
        const RE2& compiled = original_->pattern();
        return copies.try_emplace(original_, compiled.pattern(), compiled.options()).first->second;
    }

private:
    std::shared_ptr<const row::RegexSearch> original_;
    std::thread::id maker_ = std::this_thread::get_id();
};

/// A `like` pattern, as the runs of characters between its `%` signs.
class Like {
public:
    Like(Text pattern, Text escape, bool ignore_case) {
        Array<char> lower;
        for (runs_.emplace_back(1); !pattern.empty();) {
            const bool is_escaped = !escape.empty() && pattern.starts_with(escape);
            if (is_escaped) pattern.remove_prefix(escape.size());
            if (pattern.empty()) throw Error("a `like` pattern must not end with its escape character");
            const Text character = utf8::front(pattern);
            pattern.remove_prefix(character.size());
            if (ignore_case) utf8::to_lower(character, lower);
            if (!is_escaped && character == "%") {
                runs_.emplace_back(1);
            } else if (!is_escaped && character == "_") {
                runs_.back().emplace_back();
            } else {
                runs_.back().back() += ignore_case ? Text(lower.data(), lower.size()) : character;
            }
        }
    }

    bool matches(Text text) const {
        if (!take_front(runs_.front(), text)) return false;
        if (runs_.size() == 1) return text.empty();
        if (!take_back(runs_.back(), text)) return false;
        // The earliest place for a run leaves the most room for the others, so there is no going back.
        return std::all_of(runs_.begin() + 1, runs_.end() - 1, [&](const Run& run) { return take_first(run, text); });
    }

private:
    using Run = std::vector<std::string>;  // Literal texts, with one `_` between each two.

    static bool take_front(const Run& run, Text& text) {
        for (const std::string& literal : run) {
            if (&literal != run.data()) {
                if (text.empty()) return false;
                text.remove_prefix(utf8::front(text).size());
            }
            if (!text.starts_with(literal)) return false;
            text.remove_prefix(literal.size());
        }
        return true;
    }

    static bool take_back(const Run& run, Text& text) {
        for (auto literal = run.rbegin(); literal != run.rend(); ++literal) {
            if (literal != run.rbegin()) {
                if (text.empty()) return false;
                text.remove_suffix(utf8::back(text).size());
            }
            if (!text.ends_with(*literal)) return false;
            text.remove_suffix(literal->size());
        }
        return true;
    }

    static bool take_first(const Run& run, Text& text) {
        for (Text from = text;; from.remove_prefix(utf8::front(from).size())) {
            const std::size_t found = from.find(run.front());
            if (found == Text::npos) return false;
            text = from = from.substr(found);
            if (take_front(run, text)) return true;
            if (from.empty()) return false;
        }
    }

    std::vector<Run> runs_;
};

std::vector<Overload> likes(bool ignore_case) {
    const Binder bind = [ignore_case](Binding& binding) {
        const std::string escape(binding.arguments.size() > 2 ? binding.known(2, "escape").value<Text>() : "");
        if (utf8::length(escape) > 1) refuse(binding.arguments[2].place, "the escape must be one character");
        const Prepared<Like> like(binding, 1, [=](Text pattern) { return Like(pattern, escape, ignore_case); });
        binding.step.kernel.run = [like, ignore_case](const Call& call) -> VectorPtr {
            Array<char> lower;
            auto patterns = like.for_batch();
            return each_row(call, [&](Risky cell, Text text, Text pattern) {
                if (ignore_case) utf8::to_lower(text, lower);
                const Like* const found = patterns.get(cell, pattern);
                return found != nullptr && found->matches(ignore_case ? Text(lower.data(), lower.size()) : text);
            });
        };
    };
    return {{"string, string -> bool", bind}, {"string, string, string -> bool", bind}};
}

/// The letters of the options argument, if the call has one at `index`.
Text options_at(const Binding& binding, std::size_t index, Text allowed = "cilsmnp") {
    const Text letters = index < binding.arguments.size() ? binding.known(index, "options").value<Text>() : "";
    if (letters.find_first_not_of(allowed) == Text::npos) return letters;
    refuse(binding.arguments[index].place, fmt::format("unknown option in {}", shown(letters)),
           "`i` ignores case, `s` lets `.` match a line break, `l` takes the pattern literally, and `g` replaces all");
}

Prepared<Regexp> prepare_regexp(Binding& binding, Text letters) {
    RE2::Options options;
    options.set_log_errors(false);
    for (const char letter : letters) {
        if (letter == 'c' || letter == 'i') options.set_case_sensitive(letter == 'c');
        if (letter == 'l') options.set_literal(true);
        if (Text("smnp").find(letter) != Text::npos) options.set_dot_nl(letter == 's');
    }
    return {binding, 1, [options](Text pattern) {
                Regexp regexp(pattern, options);
                if (regexp->ok()) return regexp;
                throw Error(fmt::format("{} is not a regular expression: {}", shown(pattern), regexp->error()));
            }};
}

Binder tests_match(RE2::Anchor anchor, bool wanted = true) {
    return [=](Binding& binding) {
        binding.step.kernel.run =
            [=, regexp = prepare_regexp(binding, options_at(binding, 2))](const Call& call) -> VectorPtr {
            auto regexps = regexp.for_batch();
            return each_row(call, [&](Risky cell, Text text, Text pattern) {
                const Regexp* const found = regexps.get(cell, pattern);
                return found != nullptr &&
                       (*found)->Match(piece_of(text), 0, text.size(), anchor, nullptr, 0) == wanted;
            });
        };
    };
}

std::vector<Overload> matches(RE2::Anchor anchor) {
    return {{"string, string -> bool", tests_match(anchor)}, {"string, string, string -> bool", tests_match(anchor)}};
}

void bind_extract(Binding& binding) {
    const bool has_group = binding.arguments.size() > 2 && binding.arguments[2].kind() == Kind::integer;
    const Int group = has_group ? binding.known(2, "group").value<Int>() : 0;
    if (group < 0 || group > last_group) refuse(binding.arguments[2].place, "the group must be from 0 to 9");
    const auto regexp = prepare_regexp(binding, options_at(binding, has_group ? 3 : 2));
    binding.step.kernel.run = [regexp, group](const Call& call) -> VectorPtr {
        auto regexps = regexp.for_batch();
        std::vector<Piece> groups(group + 1);
        return each_row(call, [&](Risky cell, Text text, Text pattern) -> Text {
            const Regexp* const found = regexps.get(cell, pattern);
            if (found == nullptr) return {};
            found->search().find(text, groups);
            return text_in(groups.back());
        });
    };
}

void bind_extract_record(Binding& binding) {
    const Node& names = binding.known(2, "list of names");
    const ListRange range = names.value<ListRange>();
    std::vector<row::Field> fields;
    for (const Text name : names.constant->child(0).values<Text>().subspan(range.begin, range.size)) {
        if (name.empty() || Type::record(fields).find(name)) refuse(names.place, "each group needs a name of its own");
        fields.push_back({std::string(name), Type(Kind::string)});
    }
    binding.known(1, "pattern");
    const Regexp regexp = prepare_regexp(binding, options_at(binding, 3)).constant();
    if (fields.empty() || static_cast<int>(fields.size()) > regexp->NumberOfCapturingGroups()) {
        refuse(names.place, fmt::format("the pattern has {} groups to name", regexp->NumberOfCapturingGroups()));
    }
    binding.step.type = Type::record(fields);
    binding.step.kernel.run = [regexp, count = fields.size()](const Call& call) -> VectorPtr {
        const Reader<Text> texts(call[0]);
        std::vector<Piece> groups(call.size * (count + 1));
        for (std::size_t row = 0; row < call.size; ++row) {
            regexp.search().find(texts[row], std::span(groups).subspan(row * (count + 1), count + 1));
        }
        auto out = std::make_shared<Vector>(call.type, call.size);
        inherit_nulls(call.arguments.first(1), *out);
        for (std::size_t group = 1; group <= count; ++group) {
            out->children().push_back(
                each_row({call.arguments, call.size, Type(Kind::string), call.failures},
                         [&](Cell cell, Text) { return text_in(groups[cell.row() * (count + 1) + group]); }));
        }
        return out;
    };
}

/// Takes each `\1` for the whole of its match.
bool may_outgrow(Text text, const RE2& pattern, Text replacement) {
    if ((text.size() + 1) * (replacement.size() + 1) <= most_made_bytes) return false;
    std::string rest(text);
    const std::size_t matches = RE2::GlobalReplace(&rest, pattern, "");
    const std::size_t groups = std::ranges::count(replacement, '\\');
    return rest.size() + matches * replacement.size() + groups * (text.size() - rest.size()) > most_made_bytes;
}

void bind_replace(Binding& binding) {
    const Text letters = options_at(binding, 3, "cilsmnpg");
    const bool all = letters.find('g') != Text::npos;
    binding.step.kernel.run = [all, regexp = prepare_regexp(binding, letters)](const Call& call) -> VectorPtr {
        auto regexps = regexp.for_batch();
        std::string out;
        return each_row(call, [&](Risky cell, Text text, Text pattern, Text replacement) -> Text {
            const Regexp* const found = regexps.get(cell, pattern);
            if (found == nullptr) return {};
            if (all && may_outgrow(text, **found, replacement)) return fail_as_too_long(cell);
            out = text;
            const bool changed = all ? RE2::GlobalReplace(&out, **found, piece_of(replacement)) != 0
                                     : RE2::Replace(&out, **found, piece_of(replacement));
            return changed ? cell.copy(out) : text;
        });
    };
    binding.step.kernel.can_fail |= all;
}

}  // namespace

Functions pattern_functions() {
    return {
        {"like", "", "Whether a string fits a pattern: `%` is any text, and `_` one character.", "'hello' like 'h_l%'",
         likes(false)},
        {"ilike", "", "As `like`, ignoring case.", "'ÉCU' ilike 'éc%'", likes(true)},
        {"regexp_matches", "", "Whether a regular expression matches somewhere.", "regexp_matches('ab12', '[0-9]+')",
         matches(RE2::UNANCHORED)},
        {"regexp_full_match", "~", "Whether a regular expression matches the whole.", "'ab12' ~ '[a-z]+[0-9]+'",
         matches(RE2::ANCHOR_BOTH)},
        {"!~",
         "",
         "The opposite of `~`.",
         "'ab12' !~ '[a-z]+'",
         {{"string, string -> bool", tests_match(RE2::ANCHOR_BOTH, false)}}},
        {"regexp_extract",
         "",
         "The first match, one group of it, or a record of named groups. Empty if there is none.",
         "regexp_extract('id=42', 'id=([0-9]+)', 1) = '42'",
         {{"string, string -> string", bind_extract},
          {"string, string, int -> string", bind_extract},
          {"string, string, string -> string", bind_extract},
          {"string, string, int, string -> string", bind_extract},
          {"string, string, [string] -> any", bind_extract_record},
          {"string, string, [string], string -> any", bind_extract_record}}},
        {"regexp_replace",
         "",
         "With the first match replaced, or with option `g`, all. `\\1` is a group.",
         "regexp_replace('a1b2', '[0-9]', '#', 'g') = 'a#b#'",
         {{"string, string, string -> string", bind_replace},
          {"string, string, string, string -> string", bind_replace}}},
    };
}

}  // namespace keyline::expr
