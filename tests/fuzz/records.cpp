#include "fuzz/records.hpp"

#include "connector/cutter.hpp"
#include "format/reading.hpp"
#include "fuzz/target.hpp"
#include "row/json_reader.hpp"
#include "row/json_writer.hpp"

#include <fmt/core.h>

namespace keyline::fuzz {

const row::Type& wide_type() {
    static const row::Type type = format::test::record_of(
        "i: int; s: string; f: float; d: decimal(12,3); b: bool; t: timestamp; e: timestamp(ms); day: date; y: bytes;"
        "j: json; l: [int]; r: {s: string; l: [{i: int}]}");
    return type;
}

std::string_view wide_records() {
    return R"({"i":1,"s":"a, \"b\"\n","f":0.5,"d":-12.125,"b":true,"t":"2026-03-01T10:04:11Z","e":1500,"day":"2026-03-01"})"
           "\n"
           R"({"i":-7,"s":"\u00e9","y":"AAEC","j":{"a":[1,null]},"l":[1,2,3],"r":{"s":"x","l":[{"i":2},{}]},"z":[{}]})"
           "\n";
}

std::string json_lines(const row::Vector& values) {
    const row::JsonWriter writer(values);
    Array<char> out;
    for (std::size_t row = 0; row < values.size(); ++row) {
        writer.write(row, out);
        out.push_back('\n');
    }
    require(row::is_utf8(stored::view(out)), "JSON is written in UTF-8");
    return std::string(stored::view(out));
}

std::string describe(const format::Decoded& decoded, std::string_view chunk, std::uint64_t first_line) {
    require(decoded.rows->size() + decoded.bad.size() == decoded.records.size(), "each record is good or bad");
    const std::string all_good = json_lines(*decoded.rows);
    std::string_view good = all_good;
    std::string lines;
    auto bad = decoded.bad.begin();
    for (std::uint32_t record = 0; record < decoded.records.size(); ++record) {
        const format::Span span = decoded.records[record];
        require(span.begin + span.size <= chunk.size(), "a record lies in its chunk");
        const std::uint64_t before = decoded.show ? record : connector::count_line_feeds(chunk.substr(0, span.begin));
        lines += fmt::format("{}: ", first_line + before);
        if (bad == decoded.bad.end() || bad->record != record) {
            lines.append(take_until(good, "\n")) += '\n';
            continue;
        }
        require(bad->culprit.begin + bad->culprit.size <= chunk.size(), "a culprit lies in its chunk");
        const std::string text = decoded.show ? decoded.show(record) : std::string(chunk.substr(span.begin, span.size));
        lines += fmt::format("bad <{}> {} | {}\n", text, bad->reason, bad->help);
        ++bad;
    }
    require(bad == decoded.bad.end(), "bad records are in order");
    return lines;
}

Reading read_in_blocks(const format::Reader& reader, std::string_view input, std::size_t block_bytes, bool resumes) {
    Reading reading;
    reading.refusal = refusal_of([&] {
        const auto decoder = reader.decoder();
        connector::Bookmark bookmark;
        const auto decode = [&](const connector::Piece& piece) {
            bookmark = piece.end;
            if (piece.text.empty()) return;
            const format::Decoded decoded = decoder->decode(piece.text, piece.layout.get(), piece.memory);
            reading.records += describe(decoded, piece.text, piece.line);
            if (decoded.rows->size() != 0) reading.rows.push_back(decoded.rows);
        };
        std::optional<connector::Cutter> cutter;
        for (std::size_t begin = 0, end = block_bytes, number = 0; begin <= input.size(); end += block_bytes) {
            if (resumes || !cutter) {
                cutter.emplace("input", reader.framer(), bookmark);
                begin = bookmark.offset;
                number = 0;
            }
            connector::Block block(0);
            block.memory.append(input.substr(begin, end - begin));
            block.line_feeds = connector::count_line_feeds(block.text());
            block.is_last = end > input.size();
            cutter->add(number++, std::move(block), decode);
            begin = end;
        }
        require(cutter->rest().empty(), "all of a file is taken");
    });
    return reading;
}

std::vector<row::VectorPtr> read_at_any_cut(const format::Reader& reader, std::string_view input, std::size_t cut) {
    const Reading whole = read_in_blocks(reader, input, input.size() + 1, false);
    // Each block costs a call of the decoder, so only short inputs get the smallest.
    const Reading parts = read_in_blocks(reader, input, 1 + cut / 2 + input.size() / 64, cut % 2 == 1);
    require(whole.refusal.empty() == parts.refusal.empty(), "no cut causes or hides " + whole.refusal + parts.refusal);
    if (whole.refusal.empty()) require_same(whole.records, parts.records, "no cut changes the records");
    return whole.rows;
}

std::optional<std::string> file_of(const format::Options& options, const row::Vector& rows) {
    std::shared_ptr<const format::Writer> writer;
    if (!refusal_of([&] { writer = format::make_writer(options, rows.type()); }).empty()) return std::nullopt;
    ByteRows encoded;
    Failures failures;
    writer->encode(rows, encoded, failures);
    if (!failures.empty()) return std::nullopt;
    const auto packer = writer->packer();
    if (!packer) return writer->header().append(encoded.joined());
    Array<char> blocks;
    packer->add(encoded.joined(), blocks);
    packer->flush(blocks);
    return writer->header().append(stored::view(blocks));
}

void require_round_trip(const format::Options& options, const row::Vector& rows) {
    const std::optional<std::string> file = file_of(options, rows);
    if (!file) return;
    std::vector<row::Field> fields(rows.type().fields().begin(), rows.type().fields().end());
    for (row::Field& field : fields) {
        if (!field.type.spelling().empty()) field.type = row::Type(field.type.kind());  // Output is ISO 8601.
    }
    const row::Type type = row::Type::record(std::move(fields));
    const auto reader = format::make_reader(options, {type, type});
    const Reading back = read_in_blocks(*reader, *file, file->size() + 1, false);
    std::string lines;
    for (const row::VectorPtr& part : back.rows) lines += json_lines(*part);
    const std::string expected = json_lines(rows);
    if (lines == expected) return;
    require_same(lines, expected,
                 fmt::format("{} reads back what it wrote: {}{}", options.type, back.refusal, back.records));
}

}  // namespace keyline::fuzz
