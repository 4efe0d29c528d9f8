#include "cli/init/draft.hpp"
#include "cli/init/names.hpp"
#include "cli/init/yaml_text.hpp"
#include "row/type_text.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

namespace keyline::cli::init {
namespace {

using row::Kind;

std::string source_name_for(const std::string& address) {
    std::string name = absl::AsciiStrToLower(address.substr(address.rfind('/') + 1));
    name = name.substr(0, name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-"));
    name = name.substr(0, name.find_last_not_of("_-") + 1);
    return name.size() < 2 || name.front() == '-' || yaml_name(name) != name || name == "result" || name == "out"
               ? "input"
               : name;
}

std::string yaml_list(const std::vector<std::string>& items) {
    std::vector<std::string> spelled(items.size());
    std::ranges::transform(items, spelled.begin(), yaml_value);
    return fmt::format("[{}]", fmt::join(spelled, ", "));
}

class JobWriter {
public:
    explicit JobWriter(const Draft& draft)
        : draft_(draft), source_(draft.source), is_topic_(!io::topic_of(source_.addresses.front()).empty()) {}

    std::string write() {
        const std::string name = source_name_for(source_.addresses.front());
        write_heading();
        line(0, "sources:");
        line(2, name + ":");
        write_address();
        write_formats();
        write_key();
        Path path;
        if (!format::fixed_schema(source_.format)) write_type(4, "schema:", source_.schema.declared, path);
        write_time();
        line(0, "streams:");
        line(2, "result:");
        line(4, "from: " + name);
        line(4, "steps: []", "such as `filter`, `map`, `key_by` and `aggregate`; see `keyline help steps`");
        write_quoting_note();
        line(0, "sinks:");
        line(2, fmt::format(R"(out: {{from: result, write: "-"{}}})", is_table() ? ", envelope: debezium" : ""));
        write_policy();
        return std::move(text_);
    }

private:
    bool is_table() const { return source_.wrapping.envelope != io::Envelope::none; }

    void line(std::size_t indent, const std::string& text, const std::string& comment = {}) {
        text_ += std::string(indent, ' ') + text;
        if (!comment.empty()) text_ += (text.empty() ? "" : "  ") + yaml_comment(comment);
        text_ += '\n';
    }

    void write_heading() {
        const std::string records = fmt::format("{} record{}", draft_.records, draft_.records == 1 ? "" : "s");
        line(0, "",
             draft_.is_whole
                 ? fmt::format("Drafted by `keyline init`, which checked the whole input: {}.", records)
                 : fmt::format("Drafted by `keyline init` from a sample: the first {}. Later ones may differ.",
                               records));
        for (const std::string& note : draft_.notes) line(0, "", note);
    }

    void write_address() {
        const std::vector<std::string>& all = source_.addresses;
        line(4, "read: " + (all.size() == 1 ? yaml_value(all.front()) : yaml_list(all)),
             all.front() == "-" ? "standard input; pipe the data into `keyline run`" : "");
        if (!is_topic_) return;
        line(4, "end: now", "ends with what the topic holds; without this, the job runs until it is stopped");
        if (!source_.properties.empty()) line(4, "kafka:");
        for (const auto& [name, value] : source_.properties) {
            static const RE2 secret(R"(password|secret|key\.pem|\.config$)");
            const std::string variable = absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{".", "_"}}));
            const bool is_secret = RE2::PartialMatch(name, secret);
            line(6, fmt::format("{}: {}", yaml_name(name), is_secret ? "${" + variable + "}" : yaml_value(value)),
                 is_secret ? "set this variable" : "");
        }
    }

    void write_formats() {
        const std::optional<format::Options>& keys = source_.wrapping.key_format;
        if (keys && !(is_topic_ && (keys->type == "text" || keys->registry))) {
            line(4, "key_format: " + keys->type, "steps see the key as `$key`");
            if (source_.wrapping.key_separator != "\t")
                line(4, "key_separator: " + yaml_value(source_.wrapping.key_separator));
            write_format("value_format");
        } else {
            write_format("format");
        }
        if (is_table()) line(4, "envelope: debezium", "a table, whose rows `schema` describes");
    }

    void write_format(const std::string& entry) {
        const format::Options& format = source_.format;
        std::vector<std::pair<std::string, std::string>> options;
        const char implied = format::options_for_path(source_.addresses.front()).separator.value_or(',');
        if (format.separator && (format.separator != implied || format.decimal_mark)) {
            options.emplace_back("separator: " + yaml_value(std::string(1, *format.separator)), "");
        }
        if (format.header) options.emplace_back("header: false", "");
        if (format.short_rows) options.emplace_back("short_rows: true", "");
        if (format.decimal_mark) options.emplace_back(R"(decimal_mark: ",")", "");
        if (!format.pattern.empty()) options.emplace_back("pattern: " + yaml_value(format.pattern), "");
        if (format.nulls) options.emplace_back("nulls: " + yaml_list(*format.nulls), "in every field, strings too");
        if (!format.encoding.empty()) options.emplace_back("encoding: " + yaml_value(format.encoding), "");
        if (format.registry) {
            std::string address = yaml_value(draft_.registry);
            const bool has_login = RE2::Replace(&address, "://.*@", "://${REGISTRY_LOGIN}@");
            options.emplace_back("registry: " + address, has_login ? "set this variable to USER:PASSWORD" : "");
        }
        if (options.empty()) return line(4, entry + ": " + format.type);
        line(4, entry + ":");
        line(6, "type: " + format.type);
        for (const auto& [option, comment] : options) line(6, option, comment);
    }

    void write_key() {
        if (draft_.key.empty()) return;
        const std::string comment = "a guess; it must be the table's primary key";
        if (draft_.key.size() == 1)
            return line(4, "key: " + yaml_value(field_in_expression(draft_.key.front())), comment);
        line(4, "key:", comment);
        for (const std::string& name : draft_.key)
            line(6, yaml_name(name) + ": " + yaml_value(field_in_expression(name)));
    }

    /// `lead` is an entry's name with its colon, or the dash of a list.
    void write_type(std::size_t indent, const std::string& lead, const row::Type& type, Path& path) {
        const auto note = draft_.field_notes.find(path);
        if (const std::optional<std::string> text = on_one_line(type)) {
            return line(indent, lead + " " + *text, note == draft_.field_notes.end() ? "" : note->second);
        }
        const std::size_t start = text_.size();
        if (lead != "-") line(indent, lead);
        if (type.kind() == Kind::list) write_type(indent + 2, "-", type.element(), path);
        for (const row::Field& field : type.fields()) {
            path.push_back(field.name);
            write_type(indent + 2, yaml_name(field.name) + ":", field.type, path);
            path.pop_back();
        }
        if (lead == "-") text_[start + indent] = '-';
    }

    static std::optional<std::string> on_one_line(const row::Type& type) {
        if (type.kind() == Kind::null || (type.kind() == Kind::record && type.fields().empty())) return "json";
        if (type.kind() == Kind::record) return std::nullopt;
        if (type.kind() != Kind::list) return row::spell_type(type);
        const std::optional<std::string> element = on_one_line(type.element());
        return element && element->find('(') == std::string::npos ? std::optional('[' + *element + ']') : std::nullopt;
    }

    void write_time() {
        const TimeField* const time = draft_.time();
        if (time == nullptr) return;
        std::vector<std::string> parts(time->path.size());
        std::ranges::transform(time->path, parts.begin(), field_in_expression);
        const std::string field = fmt::format("{}", fmt::join(parts, "."));
        const std::string entry = "time: " + yaml_value(absl::StrReplaceAll(time->guess.time, {{"{}", field}}));
        if (time->has_nulls) return line(4, "# " + entry, "likely, but some records lack it, and those would be bad");
        if (!draft_.is_whole) return line(4, "# " + entry, "likely, but a later record that lacks it would be bad");
        line(4, entry, "the likely time of each record, which windows go by");
        if (time->guess.type.kind() == Kind::date) write_clock_note(field);
    }

    /// Tables often keep the day and the time of day in two columns.
    void write_clock_note(const std::string& day) {
        for (const auto& [name, type] : source_.schema.declared.fields()) {
            if (type.kind() != Kind::string || !suggests_time(name)) continue;
            return line(4, "",
                        fmt::format("That is the day's midnight. If `{}` is the time of day, adapt: strptime({} || ' ' "
                                    "|| {}, '%Y-%m-%d %H:%M:%S')",
                                    name, day, field_in_expression(name)));
        }
    }

    void write_quoting_note() {
        for (const row::Field& field : source_.schema.declared.fields()) {
            const std::string quoted = field_in_expression(field.name);
            if (quoted == field.name) continue;
            return line(
                4, "",
                "Some names take quotes in an expression, as in: - filter: " + yaml_value(quoted + " is not null"));
        }
    }

    void write_policy() {
        if (draft_.bad_records != 0) {
            line(0, "",
                 fmt::format("{} of the records cannot be read, first at {}", draft_.bad_records, draft_.first_fault));
        }
        if (draft_.bad_records == 0 && draft_.is_whole) return;
        line(0, "on_error: reject", "a record that does not fit is counted and kept in a file, and the job goes on");
    }

    const Draft& draft_;
    const io::SourceSpec& source_;
    const bool is_topic_;
    std::string text_;
};

}  // namespace

std::string job_text(const Draft& draft) { return JobWriter(draft).write(); }

}  // namespace keyline::cli::init
