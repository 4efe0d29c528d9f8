#include "row/column_builder.hpp"

#include "row/base64.hpp"
#include "row/spellings.hpp"
#include "row/type_text.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

namespace keyline::row {
namespace {

constexpr std::string_view day_serial_help =
    "that may be a spreadsheet's count of days; save the column as dates, or read it as an int and add it to date "
    "'1899-12-30'";

std::string help_for_pattern(std::string_view text) {
    const std::vector<Type> types = time_types_for(text);
    if (types.empty()) return {};
    if (types.size() == 1) return "give its pattern: " + spell_type(types.front());
    return fmt::format("the order of day and month is never guessed, so give its pattern: {} or {}",
                       spell_type(types[0]), spell_type(types[1]));
}

}  // namespace

ColumnBuilder::ColumnBuilder(Type type, Zone zone, Loss loss)
    : type_(std::move(type)), zone_(std::move(zone)), loss_(loss), epoch_decimals_(epoch_decimals(type_.spelling())) {
    if (!epoch_decimals_ && !type_.spelling().empty()) pattern_.emplace(type_.spelling());
    if (kind() == Kind::integer) {
        unit_ = 1;
        most_units_ = std::numeric_limits<std::int64_t>::max();
    } else if (kind() == Kind::timestamp && epoch_decimals_ && *epoch_decimals_ <= 6) {
        unit_ = static_cast<std::int64_t>(power_of_ten(6 - *epoch_decimals_));
        most_units_ = last_epoch_micros / unit_;
    }
}

void ColumnBuilder::start(std::size_t rows) {
    vector_ = std::make_shared<Vector>(type_, rows);
    grow(rows);
    has_nulls_ = false;
}

void ColumnBuilder::grow(std::size_t rows) {
    vector_->resize(rows);
    values_ = vector_->data();
    nulls_.resize(rows);
}

bool ColumnBuilder::read_timestamp(std::string_view text, std::int64_t& micros) const {
    if (pattern_) return pattern_->parse(text, zone_, micros);
    if (!epoch_decimals_) return parse_timestamp(text, zone_, micros);
    // ISO text is as clear under a unit as without, and is what a sink writes. No number has a colon.
    return text.find(':') == text.npos ? parse_epoch(text, *epoch_decimals_, micros)
                                       : parse_timestamp(text, zone_, micros);
}

bool ColumnBuilder::read_date(std::string_view text, std::int64_t& days) const {
    if (pattern_) return pattern_->parse_date(text, days);
    if (!epoch_decimals_) return parse_date(text, loss_, days);
    std::int64_t micros = 0;
    if (!parse_epoch(text, *epoch_decimals_, micros)) return false;
    const std::int64_t local = zone_.to_local(micros);
    days = floor_div(local, micros_per_day);
    return loss_ == Loss::round || local % micros_per_day == 0;
}

bool ColumnBuilder::parse(std::size_t row, std::string_view text) {
    set_present(row);
    switch (kind()) {
        case Kind::boolean: {
            bool value = false;
            const bool fits = parse_bool(text, value);
            at<std::uint8_t>(row) = value ? 1 : 0;
            return fits;
        }
        case Kind::integer: return parse_int(text, loss_, at<std::int64_t>(row));
        case Kind::floating: return parse_float(text, at<double>(row));
        case Kind::decimal: return parse_decimal(text, type_.precision(), type_.scale(), loss_, at<Int128>(row));
        case Kind::string: at<std::string_view>(row) = text; return true;
        case Kind::bytes: return parse_base64(text, arena(), at<std::string_view>(row));
        case Kind::date: return read_date(text, at<std::int64_t>(row));
        case Kind::timestamp: return read_timestamp(text, at<std::int64_t>(row));
        default: return false;
    }
}

std::shared_ptr<Vector> ColumnBuilder::finish(std::size_t rows, const std::shared_ptr<const void>& owner) {
    vector_->resize(rows);
    if (has_nulls_) vector_->set_nulls({reinterpret_cast<const std::uint8_t*>(nulls_.data()), rows});
    if (kind() == Kind::string || kind() == Kind::json || kind() == Kind::bytes) vector_->keep(owner);
    return std::move(vector_);
}

std::string ColumnBuilder::help_for(std::string_view text) const {
    double number = 0;
    const bool is_number = parse_float(text, number) && std::isfinite(number);
    const bool has_digits = std::any_of(text.begin(), text.end(), is_digit);
    std::int64_t micros = 0;
    switch (kind()) {
        case Kind::integer:
            return is_number ? "declare it as a decimal or a float to keep such numbers"
                             : help_for_dressed_number(text);
        case Kind::decimal:
            return is_number ? "declare more digits or decimals, or a float" : help_for_dressed_number(text);
        case Kind::floating: return help_for_dressed_number(text);
        case Kind::string: return "declare it as json to keep it as it is";
        case Kind::bytes: return "bytes are written in base64";
        case Kind::date:
            if (read_timestamp(text, micros)) return "declare it as a timestamp to keep the time of day";
            [[fallthrough]];
        case Kind::timestamp:
            if (!has_digits) return {};
            if (is_number && !epoch_decimals_ && may_be_day_serial(number)) return std::string(day_serial_help);
            if (std::string help = help_for_pattern(text); !help.empty()) return help;
            if (pattern_) return "a pattern has to match all of the value; names are English, and %Y has four digits";
            if (is_number && epoch_decimals_) return "in that unit it is outside the years 0 to 9999; check the unit";
            if (is_number && kind() == Kind::timestamp)
                return "give the unit of an epoch number: timestamp(s), (ms), (us) or (ns)";
            return fmt::format("unless it is in ISO 8601, give its pattern, such as {}",
                               kind() == Kind::date ? "date('%d/%m/%Y')" : "timestamp('%d/%m/%Y %H:%M:%S')");
        default: return {};
    }
}

Misfit ColumnBuilder::misfit(std::string_view name, std::string_view text, bool show_quotes) const {
    const std::string subject = name.empty() ? "the value" : fmt::format("field \"{}\"", name);
    const std::string type = kind() == Kind::record ? "a record" : kind() == Kind::list ? "a list" : spell_type(type_);
    const std::string_view quote = show_quotes ? "\"" : "";
    return {fmt::format("{} is {}, but holds {}{}{}", subject, type, quote, excerpt(text), quote), help_for(text)};
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t most_bytes = 60;
    std::size_t size = std::min(text.size(), most_bytes);
    while (size < text.size() && size > 0 && (text[size] & 0xc0) == 0x80) --size;
    std::string shown(text.substr(0, size));
    std::replace_if(shown.begin(), shown.end(), [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
    return size < text.size() ? shown + "..." : shown;
}

}  // namespace keyline::row
