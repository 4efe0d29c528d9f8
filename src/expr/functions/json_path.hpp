#pragma once

#include "expr/function.hpp"

namespace keyline::expr {

/// Where a value lies in a JSON document. Documents are known to be valid and minified, so a value is found by
/// skipping over its neighbours, and is a view of the document's own text.
class JsonPath {
public:
    /// A member's name, a path such as `$.a."b c"[0]`, or a pointer such as `/a/0`. Throws `Error`.
    explicit JsonPath(Text path);

    /// Empty if there is no such value.
    Text find(Text json) const;
    /// An array's element, counted from 0, or backwards from -1.
    static Text element(Text json, Int index);
    /// 0 for what is not an array.
    static Int length(Text json);

private:
    struct Turn {
        std::optional<std::string> name;  // For an object.
        std::optional<Int> index;         // For an array.
    };

    void read_path(Text path);
    void read_pointer(Text pointer);

    std::vector<Turn> turns_;
};

/// The content of a JSON string, quotes and all. It is put in `scratch` only if it has escapes.
Text unquoted(Text string, std::string& scratch);

/// Binds `->`, or with `as_text`, `->>`.
Binder json_extraction(bool as_text);

}  // namespace keyline::expr
