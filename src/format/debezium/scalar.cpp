#include "format/debezium/scalar.hpp"

#include "row/base64.hpp"

#include <fmt/format.h>

#include <array>

namespace keyline::format {
namespace {

using row::Int128;
using row::Kind;
using row::Type;

/// Two's complement, with the most significant byte first.
bool parse_unscaled(std::string_view base64, Arena& arena, Int128& value) {
    std::string_view bytes;
    const bool is_standard = base64.size() % 4 == 0 && base64.find_first_of("-_") == std::string_view::npos;
    if (!is_standard || !row::parse_base64(base64, arena, bytes) || bytes.empty()) return false;
    value = (bytes.front() & 0x80) != 0 ? -1 : 0;
    for (const char byte : bytes) {
        if (value >> 119 != 0 && value >> 119 != -1) return false;
        value = value * 256 + static_cast<unsigned char>(byte);
    }
    return true;
}

}  // namespace

DebeziumScalar::DebeziumScalar(const Type& type, std::string name, const row::Zone& zone, const Options& options)
    : column_(type, zone, row::Loss::refuse),
      zone_(zone),
      name_(std::move(name)),
      decimals_(options.decimals),
      strings_(Type(Kind::string), "", zone, row::Loss::refuse),
      scaled_(Type::record({{"scale", Type(Kind::integer)}, {"value", Type(Kind::string)}}), "", zone,
              row::Loss::refuse) {}

std::optional<row::Misfit> DebeziumScalar::set(std::size_t row, std::string_view json, const Spelling& spelling) {
    const Kind kind = column_.kind();
    const bool is_number = kind == Kind::decimal || kind == Kind::floating || kind == Kind::integer;
    const bool is_quoted = json.front() == '"';
    const std::string_view text = is_quoted ? unquoted(json) : json;
    help_ = {};
    bool fits = false;
    if (is_number && is_quoted) {
        fits = set_number(row, text, spelling);
    } else if (is_number && json.front() == '{') {
        fits = set_variable_scale(row, json);
    } else if ((kind == Kind::date || kind == Kind::timestamp) && !is_quoted) {
        fits = set_time(row, text, spelling);
    } else {
        fits = (is_quoted || kind != Kind::bytes) && column_.parse(row, text);
    }
    if (fits) return std::nullopt;
    column_.set_null(row);
    row::Misfit misfit = column_.misfit(name_, text, is_quoted);
    if (!help_.empty()) misfit.help = help_;
    return misfit;
}

bool DebeziumScalar::set_number(std::size_t row, std::string_view text, const Spelling& spelling) {
    if (spelling.form == Spelling::unscaled) return set_unscaled(row, text, spelling.digits);
    if (spelling.form == Spelling::text || decimals_ == "text") return column_.parse(row, text);
    if (column_.kind() != Kind::decimal) {
        help_ = "if that is a decimal in base64, declare it as a decimal with the scale that the database gives it";
        return column_.parse(row, text);
    }
    const int scale = column_.type().scale();
    if (!set_unscaled(row, text, scale)) return decimals_.empty() && column_.parse(row, text);
    Int128 as_digits = 0;
    if (!decimals_.empty() ||
        !row::parse_decimal(text, column_.type().precision(), scale, row::Loss::refuse, as_digits))
        return true;
    help_ =
        "with no schema beside it, that may be digits or base64; say which with {type: json, decimals: text} or "
        "`base64`";
    return false;
}

bool DebeziumScalar::set_unscaled(std::size_t row, std::string_view base64, std::int64_t scale) {
    Int128 value = 0;
    if (!parse_unscaled(base64, column_.arena(), value)) return false;
    help_ = "the number that it stands for has more digits or decimals than that; declare more, or a float";
    if (const Type& type = column_.type(); type.kind() == Kind::decimal && type.scale() == scale) {
        column_.set(row, value);
        return value < row::power_of_ten(type.precision()) && value > -row::power_of_ten(type.precision());
    }
    fmt::memory_buffer text;
    fmt::format_to(fmt::appender(text), "{}e{}", value, -Int128{scale});
    return column_.parse(row, {text.data(), text.size()});
}

bool DebeziumScalar::set_variable_scale(std::size_t row, std::string_view json) {
    std::vector<row::JsonFault> faults;
    const row::VectorPtr parts = scaled_.read(std::array{json}, {}, nullptr, faults);
    return !parts->child(0).is_null(0) && set_unscaled(row, parts->child(1).values<std::string_view>().front(),
                                                       parts->child(0).values<std::int64_t>().front());
}

bool DebeziumScalar::set_time(std::size_t row, std::string_view number, const Spelling& spelling) {
    const bool is_date = column_.kind() == Kind::date;
    const bool is_epoch = spelling.form == Spelling::epoch || spelling.form == Spelling::local_epoch;
    const bool has_unit = is_epoch || spelling.form == Spelling::days;
    if (!has_unit && !column_.type().spelling().empty()) return column_.parse(row, number);
    if (!has_unit && !is_date) {
        help_ =
            "with no schema beside it, its unit is unknown; declare it as timestamp(ms), (us) or (ns), as the column's "
            "precision in the database is up to 3, 6 or 9";
        return false;
    }
    help_ = is_date ? "Debezium's dates are whole days from 1970, within the years 0 to 9999"
                    : "in the unit of its schema it is outside the years 0 to 9999";
    std::int64_t micros = 0;
    if (is_epoch) {
        if (!row::parse_epoch(number, spelling.digits, micros)) return false;
    } else {
        std::int64_t days = 0;
        if (!row::parse_int(number, row::Loss::refuse, days) || days < row::first_epoch_micros / row::micros_per_day ||
            days > row::last_epoch_micros / row::micros_per_day) {
            return false;
        }
        micros = days * row::micros_per_day;
    }
    if (!is_date && spelling.form != Spelling::epoch) micros = zone_.to_instant(micros);
    column_.set(row, is_date ? micros / row::micros_per_day : micros);
    return !is_date || micros % row::micros_per_day == 0;
}

std::string_view DebeziumScalar::unquoted(std::string_view json) {
    if (json.find('\\') == std::string_view::npos) return json.substr(1, json.size() - 2);
    std::vector<row::JsonFault> faults;
    const row::VectorPtr text = strings_.read(std::array{json}, {}, nullptr, faults);
    return column_.arena().copy(text->values<std::string_view>().front());
}

}  // namespace keyline::format
