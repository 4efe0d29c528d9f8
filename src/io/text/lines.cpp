#include "io/text/lines.hpp"

#include "format/formats.hpp"
#include "format/lines.hpp"
#include "row/column.hpp"
#include "row/number_text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::io {
namespace {

using row::RowColumn;

void check_separator(const std::string& separator) {
    if (!separator.empty() && separator.find_first_of("\r\n") == std::string::npos) return;
    throw Error("`key_separator` must be one or more characters other than a line break");
}

/// The keys or the values of some lines. An empty one is null.
struct Halves {
    void push_back(std::string_view text) {
        bodies.push_back(text);
        nulls.push_back(text.empty() ? 1 : 0);
    }

    Array<std::string_view> bodies;
    Array<std::uint8_t> nulls;
};

/// Makes bad records of the rows that failed, whose numbers count only the good ones.
void set_aside(Failures failures, format::Decoded& decoded) {
    std::vector<format::BadRecord> bad;
    Array<std::uint32_t> good;
    auto earlier = decoded.bad.begin();
    auto failure = failures.begin();
    for (std::uint32_t record = 0, row = 0; record < decoded.records.size(); ++record) {
        if (earlier != decoded.bad.end() && earlier->record == record) {
            bad.push_back(std::move(*earlier++));
            continue;
        }
        if (failure != failures.end() && failure->row == row) {
            bad.push_back({record, std::move(failure++->reason)});
        } else {
            good.push_back(row);
        }
        ++row;
    }
    decoded.bad = std::move(bad);
    decoded.rows = row::take(*decoded.rows, good);
}

}  // namespace

bool has_lines(const format::Options& values, const Wrapping& wrapping) {
    return wrapping.key_format || format::format_named(values.type).records != format::Format::binary;
}

TextFormats::TextFormats(const SourceSpec& spec) {
    if (!spec.wrapping.key_format) {
        reader = format::make_reader(spec.format, envelope_schema(spec.schema, spec.wrapping));
        return;
    }
    check_separator(spec.wrapping.key_separator);
    const format::Options lines{.type = "text"};
    reader = format::make_reader(lines, {*format::fixed_schema(lines)});
    keyed.emplace(spec, "");
}

TextDecoding::TextDecoding(const SourceSpec& spec, TextFormats formats, std::size_t shards)
    : wrapping_(spec.wrapping),
      carried_(envelope_schema(spec.schema, spec.wrapping).carried),
      reader_(std::move(formats.reader)),
      decoders_(shards),
      fields_(spec) {
    if (formats.keyed) keyed_.emplace(spec, *formats.keyed, shards);
}

void TextDecoding::report(Summary& summary) const { keyed_ ? keyed_->report(summary) : fields_.report(summary); }

TextDecoding::Decoded TextDecoding::decode(unsigned shard, std::string_view chunk, const format::Layout* layout,
                                           const std::shared_ptr<const void>& owner) {
    if (keyed_) return decode_keyed(shard, chunk, owner);
    std::unique_ptr<format::Decoder>& decoder = decoders_[shard];
    if (!decoder) decoder = reader_->decoder();
    format::Decoded decoded =
        chunk.empty() ? format::Decoded{row::all_null(carried_, 0)} : decoder->decode(chunk, layout, owner);
    if (decoded.rows->size() != 0) fields_.note(decoder->fields_seen());
    Failures failures;
    decoded.rows = open_envelope(decoded.rows, wrapping_, failures);
    if (!failures.empty()) set_aside(std::move(failures), decoded);

    Decoded result{{decoded.rows->size(), RowColumn::of(decoded.rows)}, std::move(decoded.records)};
    result.show = std::move(decoded.show);
    for (format::BadRecord& one : decoded.bad) {
        result.bad.push_back(
            undecodable({one.record, std::move(one.reason), format::text_of(chunk, one.culprit), std::move(one.help)},
                        format::text_of(chunk, result.records[one.record])));
    }
    return result;
}

TextDecoding::Decoded TextDecoding::decode_keyed(unsigned shard, std::string_view chunk,
                                                 const std::shared_ptr<const void>& owner) {
    const std::string& separator = wrapping_.key_separator;
    Decoded result;
    Halves keys;
    Halves values;
    std::vector<format::BadMessage> unsplit;
    for (const format::Span span : format::split_lines(chunk, format::BlankLines::keep)) {
        const std::string_view line = format::text_of(chunk, span);
        const std::size_t middle = line.find(separator);
        if (middle == std::string_view::npos) {
            if (row::trimmed(line).empty()) continue;
            unsplit.push_back(
                {.message = static_cast<std::uint32_t>(result.records.size()),
                 .reason =
                     fmt::format("the line has no {} after its key", separator == "\t" ? "tab" : '`' + separator + '`'),
                 .help = "a tombstone needs one too; if something else stands there, set `key_separator`"});
        }
        const bool is_split = middle != std::string_view::npos;
        keys.push_back(is_split ? line.substr(0, middle) : "");
        values.push_back(is_split ? line.substr(middle + separator.size()) : "");
        result.records.push_back(span);
    }
    const DecodedMessages decoded = keyed_->decode(shard, {keys.bodies, keys.nulls, owner},
                                                   {values.bodies, values.nulls, owner}, std::move(unsplit));
    result.good = decoded.good_records({});
    for (const format::BadMessage& one : decoded.bad) {
        result.bad.push_back(undecodable(one, format::text_of(chunk, result.records[one.message])));
    }
    return result;
}

TextEncoding::TextEncoding(const SinkSpec& spec) : wrapping_(spec.wrapping) {
    if (wrapping_.key_format) {
        check_separator(wrapping_.key_separator);
        keyed_.emplace(spec, "");
    } else if (wrapping_.envelope == Envelope::upsert) {
        throw Error(
            "upserts need their keys, and lines carry a key only under `key_format`\n"
            "  help: give `key_format` and `value_format`, or use `envelope: debezium`");
    } else {
        writer_ = format::make_writer(spec.format, envelope_type(spec.type, wrapping_.envelope));
    }
}

void TextEncoding::encode(const Records& records, ByteRows& out, Failures& failures) const {
    if (writer_) {
        writer_->encode(*seal_envelope(RowColumn::in(records.values).vectors.front(), wrapping_.envelope), out,
                        failures);
        return;
    }
    Failures unencoded;
    const EncodedMessages messages = keyed_->encode(records, unencoded);
    auto failure = unencoded.begin();
    for (std::uint32_t row = 0; row < records.size; ++row) {
        if (failure != unencoded.end() && failure->row == row) {
            failures.push_back(std::move(*failure++));
        } else if (const std::string_view reason = why_unwritable(messages, row); !reason.empty()) {
            failures.push_back({row, std::string(reason)});
        } else {
            out.write(messages.keys[row]);
            out.write(wrapping_.key_separator);
            out.write(messages.values[row]);
            out.bytes().push_back('\n');
        }
        out.end_row();
    }
}

/// Empty if the line would be read back as it is meant.
std::string_view TextEncoding::why_unwritable(const EncodedMessages& messages, std::size_t row) const {
    const std::string_view key = messages.keys[row];
    const std::string_view value = messages.values[row];
    const std::string& separator = wrapping_.key_separator;
    if (key.empty() && messages.null_keys[row] == 0)
        return "the key is empty, which a line cannot tell from none; write keys as json";
    if (value.empty() && messages.null_values[row] == 0) {
        return "the value is empty, which a line cannot tell from a tombstone; write values as json";
    }
    if (key.find('\n') != std::string_view::npos) return "the key holds a line break; write keys as json";
    if (value.find('\n') != std::string_view::npos || value.ends_with('\r')) {
        return "the value holds a line break; write values as json";
    }
    // The end of a key may also be taken for the start of a longer separator.
    if (key.find(separator.front()) != std::string_view::npos &&
        (std::string(key) + separator).find(separator) < key.size()) {
        return "the key holds what separates it from its value; write keys as json with a tab as `key_separator`";
    }
    return {};
}

}  // namespace keyline::io
