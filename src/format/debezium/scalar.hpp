#pragma once

#include "format/debezium/connect_schema.hpp"
#include "format/format.hpp"
#include "row/column_builder.hpp"
#include "row/json_reader.hpp"

namespace keyline::format {

/// Fills a column of scalars from JSON values in any of the spellings that Debezium has for them.
class DebeziumScalar {
public:
    DebeziumScalar(const row::Type& type, std::string name, const row::Zone& zone, const Options& options);

    row::ColumnBuilder& column() { return column_; }
    /// `json` is one minified value other than null. If it does not fit, the row is null, and the result says why.
    std::optional<row::Misfit> set(std::size_t row, std::string_view json, const Spelling& spelling);

private:
    /// These say whether the value fits, and may leave a remedy in `help_`.
    bool set_number(std::size_t row, std::string_view text, const Spelling& spelling);
    bool set_unscaled(std::size_t row, std::string_view base64, std::int64_t scale);
    bool set_variable_scale(std::size_t row, std::string_view json);
    bool set_time(std::size_t row, std::string_view number, const Spelling& spelling);

    std::string_view unquoted(std::string_view json);

    row::ColumnBuilder column_;
    row::Zone zone_;
    std::string name_;
    std::string decimals_;
    std::string_view help_;
    row::JsonReader strings_;
    row::JsonReader scaled_;
};

}  // namespace keyline::format
