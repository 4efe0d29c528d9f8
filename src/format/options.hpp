#pragma once

#include "format/format.hpp"

#include <variant>

namespace keyline::format {

/// Describes one member of `Options`, by the name that a job file gives it.
struct OptionEntry {
    template <class... Types>
    using MemberOf = std::variant<Types Options::*...>;

    std::string_view name;
    MemberOf<std::string, bool, std::optional<bool>, std::optional<char>, std::optional<std::vector<std::string>>,
             std::shared_ptr<Registry>>
        member;
    std::string_view summary;
    /// All the texts that it may be, apart by spaces. Empty if it may be any.
    std::string_view choices = {};
    bool is_path = false;
};

/// Those of all formats together.
inline constexpr OptionEntry option_entries[] = {
    {"separator", &Options::separator, "what stands between the cells of CSV"},
    {"header", &Options::header, "whether CSV has a line of column names"},
    {"short_rows", &Options::short_rows, "whether a row of CSV may lack its last cells, which are then null"},
    {"nulls", &Options::nulls, "the texts that mean null"},
    {"decimal_mark", &Options::decimal_mark, "what stands before the fraction of a number"},
    {"encoding", &Options::encoding, "the character encoding, if it is not UTF-8"},
    {"pattern", &Options::pattern, "a regular expression with a named group for each field"},
    {"decimals", &Options::decimals, "how Debezium spells decimals where no schema says: `base64` or `text`",
     "base64 text"},
    {"schema_file", &Options::schema_file, "the path of an Avro schema", {}, true},
    {"codec", &Options::codec, "how an Avro file is compressed: `null`, `deflate`, `snappy` or `zstd`",
     "null deflate snappy zstd zstandard"},
    {"proto_file", &Options::proto_file, "the path of a `.proto` file", {}, true},
    {"message", &Options::message, "the name of the Protobuf message, if it is not the first"},
    {"registry", &Options::registry, "the address of a schema registry, which may hold `USER:PASSWORD@`"},
};

}  // namespace keyline::format
