#pragma once

#include <optional>
#include <string>
#include <vector>

namespace keyline {

/// How the records of a file are spelled. `docs/formats.md` describes the formats and their options.
struct Format {
    /// `json`, `csv`, `text` or `regex`. If empty, the path's extension says.
    std::string type{};
    /// The field that holds the key. `read<K, V>` takes the key from it, and `write` puts it before the value's fields.
    std::string key{};
    /// How input spells times: `s`, `ms`, `us` or `ns` from 1970, or a `%` pattern. If empty, ISO 8601.
    std::string times{};
    /// The same for dates, which are time points that count days.
    std::string dates{};
    /// Of times in the input that have no offset. If empty, UTC.
    std::string zone{};

    std::optional<char> separator{};
    std::optional<bool> header{};
    std::optional<std::vector<std::string>> nulls{};
    std::optional<char> decimal_mark{};
    std::string encoding{};
    std::string pattern{};
};

}  // namespace keyline
