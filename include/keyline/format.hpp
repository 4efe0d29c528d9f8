#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace keyline {

/// How the records of a file are spelled. `docs/formats.md` describes the formats and their options.
struct Format {
    /// Such as `json`, `csv`, `avro` or `protobuf`. If empty, the path's extension says.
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
    std::string decimals{};
    std::string schema_file{};
    std::string codec{};
    std::string proto_file{};
    std::string message{};
    /// The address of a schema registry, which may hold `USER:PASSWORD@`.
    std::string registry{};
};

/// For records that carry a key beside their value: the messages of a topic, or lines of key, separator and value.
struct Formats {
    /// If it has no type, a `std::string` is text and any other key is JSON.
    Format key_format{};
    /// If it has no type, JSON.
    Format value_format{};
    std::string key_separator = "\t";
};

/// How records spell the changes of a table.
enum class Envelope : std::uint8_t {
    upsert,    ///< A value replaces the row of its key, and a tombstone deletes it.
    debezium,  ///< `{before, after, op}`
};

}  // namespace keyline
