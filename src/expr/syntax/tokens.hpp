#pragma once

#include "expr/syntax/lexer.hpp"

namespace keyline::expr {

inline constexpr int deepest_nesting = 256;

/// A parser's position in the tokens of one expression. A `text` is a symbol, or a keyword in lower case.
class Tokens {
public:
    explicit Tokens(std::string_view text) : text_(text), tokens_(tokenize(text)) {}

    const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }
    const Token& next();
    bool sees(std::string_view text, std::size_t ahead = 0) const;
    bool accept(std::string_view text);
    void expect(std::string_view text);
    /// A word, quoted or not, or a string.
    const Token& expect_name();
    [[noreturn]] void expected(std::string_view what) const;

    /// From `begin` to the end of the last token taken.
    Place since(std::size_t begin) const { return {begin, tokens_[at_ - 1].place.end}; }
    std::string_view text_of(Place place) const { return text_.substr(place.begin, place.end - place.begin); }

    /// Brackets each level of recursion, so that no text can overflow the stack.
    void descend();
    void ascend(int levels = 1) { depth_ -= levels; }

private:
    std::string_view text_;
    std::vector<Token> tokens_;
    std::size_t at_ = 0;
    int depth_ = -1;  // The whole expression is not nested.
};

/// Reads a type as a job file or SQL writes it.
row::Type parse_type(Tokens& tokens);

/// Adds a record's field, unless its name is taken.
void add_field(std::vector<row::Field>& fields, const Token& name, row::Type type);

/// "did you mean ...?", or nothing if no name is near.
std::string suggestion(std::string_view name, const std::vector<std::string>& known, std::string_view prefix = {});

}  // namespace keyline::expr
