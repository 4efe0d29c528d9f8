#include "expr/syntax/lexer.hpp"

#include "row/number_text.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace keyline::expr {
namespace {

using row::is_digit;

bool starts_word(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0; }

// A symbol stands before those that it starts with.
constexpr auto symbols = std::to_array<std::string_view>({
    "->>", "->", "::", "||", "<=", ">=", "<>", "!=", "==", "//", "**", "<<", ">>", "!~", "+", "-", "*", "/",
    "%",   "^",  "<",  ">",  "=",  "(",  ")",  "[",  "]",  "{",  "}",  ",",  ".",  ":",  "~", "&", "|",
});

class Lexer {
public:
    explicit Lexer(std::string_view text) : text_(text) {}

    Token next() {
        skip_blanks();
        begin_ = at_;
        if (at_ == text_.size()) return token(Token::Kind::end, "");
        if (peek() == '\'') return token(Token::Kind::string, quoted("string"));
        if (peek() == '"') return token(Token::Kind::quoted_word, quoted("name"));
        if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return token(Token::Kind::number, number());
        if (starts_word(peek())) return token(Token::Kind::word, word());
        if (peek() == '$' && starts_word(peek(1))) {
            ++at_;
            return token(Token::Kind::variable, word());
        }
        if (sees("&&")) refuse({at_, at_ + 2}, "`&&` is not an operator", "write `and`");
        for (const std::string_view symbol : symbols) {
            if (!sees(symbol)) continue;
            at_ += symbol.size();
            return token(Token::Kind::symbol, std::string(symbol));
        }
        refuse({at_, at_ + 1}, fmt::format("unexpected `{}`", peek()), peek() == '!' ? "write `not`" : "");
    }

private:
    char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
    bool sees(std::string_view text) const { return text_.substr(at_).starts_with(text); }
    Token token(Token::Kind kind, std::string text) const { return {kind, std::move(text), {begin_, at_}}; }

    void skip_blanks() {
        while (true) {
            if (row::is_space(peek())) {
                ++at_;
            } else if (sees("--")) {
                at_ = std::min(text_.find('\n', at_), text_.size());
            } else if (sees("/*")) {
                const std::size_t end = text_.find("*/", at_ + 2);
                if (end == std::string_view::npos) refuse({at_, at_ + 2}, "this comment never ends", "add `*/`");
                at_ = end + 2;
            } else {
                return;
            }
        }
    }

    void refuse_typography() const {
        if ((peek() & 0x80) == 0) return;
        for (const std::string_view quote : curly_quotes) {
            if (sees(quote))
                refuse({at_, at_ + quote.size()}, "this is a curly quote",
                       R"(type a straight one: ' around text, " around a name)");
        }
        for (const std::string_view space : odd_spaces) {
            if (sees(space))
                refuse({at_, at_ + space.size()}, "this is a no-break or other special space",
                       "type a plain space, or put the name in double quotes");
        }
    }

    std::string word() {
        const std::size_t begin = at_;
        for (; starts_word(peek()) || is_digit(peek()); ++at_) refuse_typography();
        return std::string(text_.substr(begin, at_ - begin));
    }

    std::string quoted(std::string_view what) {
        const char quote = text_[at_++];
        std::string content;
        for (; at_ < text_.size(); content += text_[at_++]) {
            if (peek() != quote) continue;
            ++at_;
            if (peek() != quote) return content;
        }
        refuse({begin_, at_}, fmt::format("this {} never ends", what),
               fmt::format("close it with {0}, and write {0}{0} for a quote inside it", quote));
    }

    void digits(std::string& out) {
        for (; is_digit(peek()) || (peek() == '_' && is_digit(peek(1))); ++at_) {
            if (peek() != '_') out += peek();
        }
    }

    std::string number() {
        std::string out;
        digits(out);
        if (peek() == '.') {
            out += text_[at_++];
            digits(out);
        }
        const bool has_sign = peek(1) == '+' || peek(1) == '-';
        if ((peek() == 'e' || peek() == 'E') && is_digit(peek(has_sign ? 2 : 1))) {
            out += 'e';
            if (++at_; has_sign) out += text_[at_++];
            digits(out);
        }
        if (starts_word(peek())) {
            const std::string whole = out + word();
            refuse({begin_, at_}, fmt::format("`{}` is not a number", whole),
                   fmt::format("a field is written \"{0}\", and a duration interval '{0}'", whole));
        }
        return out;
    }

    std::string_view text_;
    std::size_t begin_ = 0;
    std::size_t at_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
    Lexer lexer(text);
    std::vector<Token> tokens;
    do {
        tokens.push_back(lexer.next());
    } while (tokens.back().kind != Token::Kind::end);
    return tokens;
}

std::string lowered(std::string_view text) { return absl::AsciiStrToLower({text.data(), text.size()}); }

}  // namespace keyline::expr
