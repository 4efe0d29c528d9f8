#include "format/csv_writer.hpp"

#include "format/csv_rows.hpp"
#include "row/json_writer.hpp"

#include <algorithm>

namespace keyline::format {
namespace {

using row::Kind;

class CsvWriter final : public Writer {
public:
    CsvWriter(Options options, row::Type type, bool is_for_file)
        : options_(std::move(options)),
          type_(std::move(type)),
          separator_(options_.separator.value_or(',')),
          is_for_file_(is_for_file) {
        if (type_.kind() == Kind::record && type_.fields().empty())
            throw Error("the format csv needs at least one field");
        if (options_.nulls && !options_.nulls->empty()) null_ = options_.nulls->front();
    }

    std::string header() const override {
        if (!options_.header.value_or(true)) return {};
        if (type_.kind() != Kind::record) return "value\n";
        Array<char> line;
        for (const row::Field& field : type_.fields()) {
            const std::size_t begin = line.size();
            line.append(field.name);
            if (needs_quotes(field.name, separator_)) quote_from(begin, line);
            line.push_back(separator_);
        }
        return std::string(line.begin(), line.end() - 1) + '\n';
    }

    void encode(const row::Vector& values, ByteRows& out, Failures& /*failures*/) const override {
        std::vector<Source> sources;
        if (type_.kind() != Kind::record) sources.push_back(source_for(values));
        for (std::size_t i = 0; i < type_.fields().size(); ++i) sources.push_back(source_for(values.child(i)));
        Array<char>& bytes = out.bytes();
        for (std::size_t row = 0; row < values.size(); ++row) {
            const std::size_t begin = bytes.size();
            for (const Source& source : sources) {
                write_cell(source, row, bytes);
                bytes.push_back(separator_);
            }
            if (bytes.size() - begin == sources.size() && is_for_file_) [[unlikely]]
                give_content(sources, bytes);
            bytes.end()[-1] = '\n';
            out.end_row();
        }
    }

private:
    struct Source {
        const row::Vector& values;
        std::optional<row::JsonWriter> json;
        bool comma_for_point = false;
        bool never_quoted = false;
    };

    Source source_for(const row::Vector& values) const {
        const Kind kind = values.type().kind();
        Source source{values};
        if (kind == Kind::list || kind == Kind::record) source.json.emplace(values);
        source.comma_for_point = options_.decimal_mark == ',' && (kind == Kind::floating || kind == Kind::decimal);
        const bool textual = source.json || kind == Kind::string || kind == Kind::bytes || kind == Kind::json;
        const bool usual_separator = std::string_view(",;\t|").find(separator_) != std::string_view::npos;
        source.never_quoted = !textual && usual_separator && !source.comma_for_point;
        return source;
    }

    void write_cell(const Source& source, std::size_t row, Array<char>& out) const {
        if (source.values.is_null(row)) return out.append(null_);
        const Kind kind = source.values.type().kind();
        const std::size_t begin = out.size();
        if (source.json) {
            source.json->write(row, out);
        } else {
            row::write_plain(source.values, row, out);
        }
        if (source.never_quoted) return;
        if (source.comma_for_point) std::replace(out.begin() + begin, out.end(), '.', ',');
        // Loading what was just stored would stall.
        const std::string_view text = kind == Kind::string ? source.values.values<std::string_view>()[row]
                                                           : std::string_view(out.begin() + begin, out.end());
        const bool may_spell_null = options_.nulls || kind == Kind::bytes;
        if (needs_quotes(text, separator_) || (may_spell_null && spells_null(text, kind, options_)))
            quote_from(begin, out);
    }

    /// A reader skips a row of empty cells, so one gets quotes. That is still null, unless it is a string or bytes.
    void give_content(const std::vector<Source>& sources, Array<char>& out) const {
        const auto stays_null = [](const Source& source) {
            return source.values.type().kind() != Kind::string && source.values.type().kind() != Kind::bytes;
        };
        const std::size_t cell = (std::ranges::find_if(sources, stays_null) - sources.begin()) % sources.size();
        out.resize(out.size() - sources.size());
        out.append(std::string(sources.size(), separator_).insert(cell, R"("")"));
    }

    /// Puts the last cell in quotes, in place.
    static void quote_from(std::size_t begin, Array<char>& out) {
        std::size_t from = out.size();
        out.extend(std::count(out.begin() + begin, out.end(), '"') + 2);
        char* to = out.end();
        *--to = '"';
        for (char* const bytes = out.data(); from > begin;) {
            *--to = bytes[--from];
            if (*to == '"') *--to = '"';
        }
        *--to = '"';
    }

    Options options_;
    row::Type type_;
    char separator_;
    bool is_for_file_;
    std::string null_;
};

class CsvMessageWriter final : public MessageWriter {
public:
    explicit CsvMessageWriter(std::shared_ptr<const Writer> lines) : lines_(std::move(lines)) {}

    void encode(const row::Vector& values, ByteRows& out, Failures& failures) const override {
        ByteRows lines;
        lines_->encode(values, lines, failures);
        for (std::size_t row = 0; row < values.size(); ++row) {
            out.push_back(lines[row].substr(0, values.is_null(row) ? 0 : lines[row].size() - 1));
        }
    }

private:
    std::shared_ptr<const Writer> lines_;
};

}  // namespace

WriterPtr csv_writer(const Options& options, const row::Type& type) {
    return std::make_shared<CsvWriter>(options, type, true);
}

MessageWriterPtr csv_message_writer(const Options& options, const row::Type& type, const Subject& /*subject*/) {
    refuse_header_in_messages(options);
    return std::make_shared<CsvMessageWriter>(std::make_shared<CsvWriter>(options, type, false));
}

}  // namespace keyline::format
