#include "format/cells.hpp"
#include "format/formats.hpp"
#include "format/lines.hpp"
#include "row/column_builder.hpp"
#include "row/json_reader.hpp"
#include "row/json_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format {
namespace {

constexpr const char* cannot_write_null =
    "the format text cannot write null; replace it with `coalesce`, or filter it out";

class TextDecoder final : public CellDecoder {
public:
    using CellDecoder::CellDecoder;

private:
    Table split(std::string_view chunk, const Layout* /*layout*/, Decoded& decoded) override {
        static constexpr std::size_t only_column[] = {0};
        decoded.records = split_lines(chunk, BlankLines::keep);
        cells_.clear();
        for (const Span line : decoded.records) cells_.push_back({line.begin, line.size, Cell::quoted});
        return {cells_, 1, only_column};
    }

    Array<Cell> cells_;
};

class TextWriter final : public Writer {
public:
    void encode(const row::Vector& values, ByteRows& out, Failures& failures) const override {
        const row::Vector& lines = values.type().kind() == row::Kind::record ? values.child(0) : values;
        Array<char>& bytes = out.bytes();
        for (std::uint32_t row = 0; row < lines.size(); ++row) {
            const std::size_t begin = bytes.size();
            if (lines.is_null(row)) {
                failures.push_back({row, cannot_write_null});
            } else if (row::write_plain(lines, row, bytes);
                       std::find(bytes.begin() + begin, bytes.end(), '\n') != bytes.end()) {
                failures.push_back({row, "the format text cannot write a line break within a line; write json or csv"});
                bytes.resize(begin);
            } else {
                bytes.push_back('\n');
            }
            out.end_row();
        }
    }
};

/// The value of a record's only field, or a plain value.
row::Type only_value(const row::Type& type) {
    if (type.kind() != row::Kind::record) return type;
    if (type.fields().size() == 1) return type.fields().front().type;
    throw Error(fmt::format(
        "the format text writes one value per line, but the records are {}; `map` them to one field, or write json",
        type.to_string()));
}

class TextMessageDecoder final : public MessageDecoder {
public:
    explicit TextMessageDecoder(const Schema& schema)
        : schema_(schema), column_(only_value(schema.declared), schema.zone, row::Loss::refuse) {}

    row::VectorPtr decode(const Messages& messages, std::vector<BadMessage>& bad) override {
        column_.start(messages.size());
        for (std::uint32_t row = 0; row < messages.size(); ++row) {
            const std::string_view text = messages.bodies[row];
            if (messages.is_null(row)) {
                column_.set_null(row);
            } else if (!row::is_utf8(text)) {
                column_.set_null(row);
                bad.push_back({row, "the text is not valid UTF-8", {}, "if it is not text, name its format"});
            } else if (!column_.parse(row, text)) {
                column_.set_null(row);
                row::Misfit misfit = column_.misfit("", text, true);
                bad.push_back({row, std::move(misfit.reason), text, std::move(misfit.help)});
            }
        }
        row::VectorPtr values = column_.finish(messages.size(), messages.owner);
        if (schema_.declared.kind() != row::Kind::record) return values;
        const auto records = std::make_shared<row::Vector>(schema_.carried, messages.size());
        if (!schema_.carried.fields().empty()) records->children().push_back(values);
        if (values->may_have_nulls()) records->set_nulls(values->nulls());
        return records;
    }

private:
    Schema schema_;
    row::ColumnBuilder column_;
};

class TextMessageWriter final : public MessageWriter {
public:
    void encode(const row::Vector& values, ByteRows& out, Failures& failures) const override {
        const row::Vector& texts = values.type().kind() == row::Kind::record ? values.child(0) : values;
        for (std::uint32_t row = 0; row < texts.size(); ++row) {
            if (!texts.is_null(row)) {
                row::write_plain(texts, row, out.bytes());
            } else if (!values.is_null(row)) {
                failures.push_back({row, cannot_write_null});
            }
            out.end_row();
        }
    }
};

row::Type text_schema() { return row::Type::record({{"line", row::Type(row::Kind::string)}}); }

Reader text_reader(const Options& options, const Schema& schema) {
    return {[] { return std::make_unique<LineFramer>(); },
            [options, schema] { return std::make_unique<TextDecoder>(options, schema); }};
}

WriterPtr text_writer(const Options& /*options*/, const row::Type& type) {
    only_value(type);
    return std::make_shared<TextWriter>();
}

MessageReader text_message_reader(const Options& /*options*/, const Schema& schema, const Subject& /*subject*/) {
    const row::Type& type = schema.declared;
    const row::Kind kind = type.fields().size() == 1 ? only_value(type).kind() : type.kind();
    if (kind == row::Kind::record || kind == row::Kind::list || kind == row::Kind::json) {
        throw Error(fmt::format("the format text reads one plain value, not {}; choose json or csv", type.to_string()));
    }
    return [schema] { return std::make_unique<TextMessageDecoder>(schema); };
}

MessageWriterPtr text_message_writer(const Options& /*options*/, const row::Type& type, const Subject& /*subject*/) {
    only_value(type);
    return std::make_shared<TextMessageWriter>();
}

std::optional<row::Type> text_own_schema(const Options& /*options*/, const Subject& subject) {
    return subject.is_key ? row::Type(row::Kind::string) : text_schema();
}

}  // namespace

extern constexpr Format text_format{
    .name = "text",
    .extensions = ".txt",
    .options = "encoding",
    .media_type = "text/plain; charset=utf-8",
    .reader = text_reader,
    .writer = text_writer,
    .fixed_schema = text_schema,
    .message_reader = text_message_reader,
    .message_writer = text_message_writer,
    .own_schema = text_own_schema,
    .lesson =
        {
            .summary = "lines, each a record `{line: string}`",
            .details =
                "It is the default for `.txt`, and takes no `schema`. A sink writes a plain value, or a record's only "
                "field.",
            .source = "format: text",
            .steps = "- map: upper(line)",
            .sink = "write: \"-\"\nformat: text",
            .given = "going once",
            .written = "GOING ONCE",
        },
};

}  // namespace keyline::format
