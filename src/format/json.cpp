#include "format/debezium/json.hpp"
#include "format/formats.hpp"
#include "format/json_framer.hpp"
#include "format/json_key.hpp"
#include "format/lines.hpp"
#include "row/json_reader.hpp"
#include "row/json_writer.hpp"

namespace keyline::format {
namespace {

static_assert(most_nesting == row::most_json_nesting);

Array<Span> find_records(std::string_view chunk, const Layout* layout, Array<std::string_view>& texts) {
    Array<Span> records =
        layout == nullptr ? split_lines(chunk, BlankLines::skip) : static_cast<const JsonLayout*>(layout)->records;
    texts.resize(records.size());
    for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = text_of(chunk, records[i]);
    return records;
}

class JsonDecoder final : public Decoder {
public:
    explicit JsonDecoder(const Schema& schema)
        : schema_(schema), reader_(schema.declared, "", schema.zone, row::Loss::refuse) {}

    Decoded decode(std::string_view chunk, const Layout* layout, const std::shared_ptr<const void>& owner) override {
        Decoded decoded;
        decoded.records = find_records(chunk, layout, texts_);
        std::vector<row::JsonFault> faults;
        const row::VectorPtr all = reader_.read(texts_, {}, owner, faults);
        for (row::JsonFault& fault : faults) {
            if (fault.malformed) fault.help = help_for(texts_[fault.row]);
            decoded.bad.push_back(
                {fault.row, std::move(fault.reason), span_of(chunk, fault.culprit), std::move(fault.help)});
        }
        for (std::uint32_t i = 0; all->may_have_nulls() && i < all->size(); ++i) {
            if (all->is_null(i)) decoded.bad.push_back({i, "the value is a record, but holds null"});
        }
        keep_good_rows(schema_, all->children(), decoded);
        return decoded;
    }

    std::vector<bool> fields_seen() const override { return reader_.fields_seen(); }

private:
    static std::string_view help_for(std::string_view text) {
        if (!row::is_utf8(text) || text.find('\0') != text.npos) return encoding_help;
        if (text.find("NaN") != text.npos || text.find("Infinity") != text.npos) {
            return "JSON has no NaN or Infinity; write null, or put the word in quotes";
        }
        text = row::trimmed(text);
        if (text.find("“") != text.npos && text.find('"') == text.npos)
            return "it has curly quotes; JSON needs straight ones";
        if (text.starts_with("\xef\xbb\xbf"))
            return "it starts with a byte-order mark, as where files were joined; read them as a list or a pattern";
        if (text.starts_with("//") || text.starts_with('#') || text.starts_with("```"))
            return "JSON has no comments or code fences; remove the line";
        if (text.ends_with(',') || text.ends_with(",}")) return "JSON allows no comma after the last item; remove it";
        if (text.starts_with("{'")) return "JSON needs double quotes";
        if (text.starts_with('{')) return {};
        return "each record must be one JSON object; if the input is not JSON, set `format`";
    }

    Schema schema_;
    row::JsonReader reader_;
    Array<std::string_view> texts_;
};

/// A file of Debezium's events, in which `null` is a tombstone.
class JsonEventDecoder final : public Decoder {
public:
    JsonEventDecoder(const Options& options, const Schema& schema) : events_(debezium_json_decoder(options, schema)) {}

    Decoded decode(std::string_view chunk, const Layout* layout, const std::shared_ptr<const void>& owner) override {
        Decoded decoded;
        decoded.records = find_records(chunk, layout, texts_);
        std::vector<BadMessage> bad;
        decoded.rows = events_->decode({.bodies = texts_, .owner = owner}, bad);
        for (BadMessage& one : bad) {
            decoded.bad.push_back(
                {one.message, std::move(one.reason), span_of(chunk, one.culprit), std::move(one.help)});
        }
        drop_bad_rows(decoded);
        return decoded;
    }

    std::vector<bool> fields_seen() const override { return events_->fields_seen(); }

private:
    std::unique_ptr<MessageDecoder> events_;
    Array<std::string_view> texts_;
};

class JsonLinesWriter final : public Writer {
public:
    void encode(const row::Vector& values, ByteRows& out, Failures& /*failures*/) const override {
        const row::JsonWriter writer(values);
        for (std::size_t row = 0; row < values.size(); ++row) {
            writer.write(row, out.bytes());
            out.bytes().push_back('\n');
            out.end_row();
        }
    }
};

class JsonMessageDecoder final : public MessageDecoder {
public:
    explicit JsonMessageDecoder(const Schema& schema)
        : carried_(schema.carried), reader_(schema.declared, "", schema.zone, row::Loss::refuse) {}

    row::VectorPtr decode(const Messages& messages, std::vector<BadMessage>& bad) override {
        std::vector<row::JsonFault> faults;
        const row::VectorPtr all = reader_.read(messages.bodies, messages.nulls, messages.owner, faults);
        for (row::JsonFault& fault : faults) {
            bad.push_back({fault.row, std::move(fault.reason), fault.culprit, std::move(fault.help)});
        }
        return carried_part(all, carried_);
    }

    std::vector<bool> fields_seen() const override { return reader_.fields_seen(); }

private:
    row::Type carried_;
    row::JsonReader reader_;
};

class JsonMessageWriter final : public MessageWriter {
public:
    void encode(const row::Vector& values, ByteRows& out, Failures& /*failures*/) const override {
        const row::JsonWriter writer(values);
        for (std::size_t row = 0; row < values.size(); ++row) {
            if (!values.is_null(row)) writer.write(row, out.bytes());
            out.end_row();
        }
    }
};

void check_dialect(const Options& options, const Schema& schema) {
    if (options.decimals.empty() || schema.dialect != Dialect::plain) return;
    throw Error("`decimals` is about Debezium's events; add `envelope: debezium`, or remove it");
}

Reader json_reader(const Options& options, const Schema& schema) {
    check_dialect(options, schema);
    if (schema.dialect != Dialect::plain) {
        return {json_framer, [options, schema] { return std::make_unique<JsonEventDecoder>(options, schema); }};
    }
    return {json_framer, [schema] { return std::make_unique<JsonDecoder>(schema); }};
}

WriterPtr json_writer(const Options& /*options*/, const row::Type& /*type*/) {
    return std::make_shared<JsonLinesWriter>();
}

MessageReader json_message_reader(const Options& options, const Schema& schema, const Subject& subject) {
    check_dialect(options, schema);
    return [options, schema, is_key = subject.is_key] {
        std::unique_ptr<MessageDecoder> decoder = schema.dialect == Dialect::plain
                                                      ? std::make_unique<JsonMessageDecoder>(schema)
                                                      : debezium_json_decoder(options, schema);
        if (is_key && schema.declared.kind() == row::Kind::json) decoder = with_one_spelling(std::move(decoder));
        return decoder;
    };
}

MessageWriterPtr json_message_writer(const Options& /*options*/, const row::Type& /*type*/,
                                     const Subject& /*subject*/) {
    return std::make_shared<JsonMessageWriter>();
}

std::optional<row::Type> json_own_schema(const Options& /*options*/, const Subject& subject) {
    return subject.is_key ? std::optional(row::Type(row::Kind::json)) : std::nullopt;
}

}  // namespace

extern constexpr Format json_format{
    .name = "json",
    .extensions = ".json .jsonl .ndjson",
    .options = "encoding decimals",
    .media_type = "application/json",
    .reader = json_reader,
    .writer = json_writer,
    .message_reader = json_message_reader,
    .message_writer = json_message_writer,
    .own_schema = json_own_schema,
    .lesson =
        {
            .summary = "JSON Lines, one array of objects, or objects over several lines",
            .details = "It is the default. A missing field is null, and one that `schema` does not declare is skipped.",
            .source = "schema: {lot: string, price: int}",
            .given = R"([{"lot": "vase", "price": 10, "room": 2}, {"lot": "clock"}])",
            .written = R"({"lot":"vase","price":10}
{"lot":"clock","price":null})",
        },
};

}  // namespace keyline::format
