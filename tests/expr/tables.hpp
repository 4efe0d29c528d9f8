#pragma once

#include "expr/expression.hpp"
#include "expr/syntax/tokens.hpp"
#include "row/json_cast.hpp"
#include "row/json_writer.hpp"

#include <algorithm>

namespace keyline::expr::testing {

inline row::Type type_of(std::string_view text) {
    Tokens tokens(text);
    return parse_type(tokens);
}

/// Records from JSON texts, which they keep alive.
inline row::VectorPtr table(const row::Type& type, const std::vector<std::string>& records) {
    row::Vector texts(row::Type(row::Kind::string), records.size());
    std::transform(records.begin(), records.end(), texts.values<std::string_view>().begin(),
                   [&](const std::string& record) { return texts.arena().copy(record); });
    Failures failures;
    row::VectorPtr values = row::from_json(texts, type, row::Loss::refuse, failures);
    KEYLINE_CHECK(failures.empty());
    return values;
}

/// Each row as JSON, or as `!` if it failed, with spaces between.
inline std::string printed(const row::Vector& values, const Failures& failures = {}) {
    const row::JsonWriter writer(values);
    Array<char> out;
    auto failure = failures.begin();
    for (std::size_t row = 0; row < values.size(); ++row) {
        if (row != 0) out.push_back(' ');
        if (failure != failures.end() && failure->row == row && values.is_null(row)) {
            out.push_back('!');
            ++failure;
        } else {
            writer.write(row, out);
        }
    }
    KEYLINE_CHECK(failure == failures.end());
    return {out.begin(), out.end()};
}

}  // namespace keyline::expr::testing
