#include "format/reading.hpp"

#include "row/number_text.hpp"
#include "row/type_text.hpp"

#include <fmt/core.h>

#include <functional>

namespace keyline::format::test {
namespace {

row::Type type_of(std::string_view text) {
    text = row::trimmed(text);
    const std::string_view inner = text.substr(1, text.size() - 2);
    if (text.front() == '[') return row::Type::list(type_of(inner));
    return text.front() == '{' ? record_of(inner) : row::parse_type(text).value();
}

/// A copy with exactly the promised padding, which holds bytes that would mislead whoever used them.
std::shared_ptr<std::vector<char>> padded(std::string_view bytes) {
    auto copy = std::make_shared<std::vector<char>>(bytes.size() + padding);
    for (std::size_t i = 0; i < copy->size(); ++i) (*copy)[i] = i < bytes.size() ? bytes[i] : "\"1\n,}"[i % 5];
    return copy;
}

void read_blocks(const Reader& reader, std::string_view input, std::size_t block_bytes,
                 const std::function<void(std::string_view, const Decoded&)>& visit) {
    const auto framer = reader.framer();
    const auto decoder = reader.decoder();
    std::string carry;
    for (bool at_end = false; !at_end;) {
        at_end = input.size() < block_bytes;
        carry += input.substr(0, block_bytes);
        input.remove_prefix(std::min(block_bytes, input.size()));
        const auto bytes = padded(carry);
        const Frame frame = framer->cut({bytes->data(), carry.size()}, at_end);
        KEYLINE_CHECK(frame.begin <= frame.end && frame.end <= carry.size() && (!at_end || frame.end == carry.size()));
        const std::string_view chunk(bytes->data() + frame.begin, frame.end - frame.begin);
        if (!chunk.empty()) visit(chunk, decoder->decode(chunk, frame.layout.get(), bytes));
        carry.erase(0, frame.end);
    }
}

}  // namespace

row::Type record_of(std::string_view fields) {
    std::vector<row::Field> all;
    int depth = 0;
    for (std::size_t begin = 0, end = 0; end <= fields.size(); ++end) {
        const char c = end < fields.size() ? fields[end] : ';';
        depth += c == '{' ? 1 : c == '}' ? -1 : 0;
        if (c != ';' || depth != 0) continue;
        const std::string_view field = fields.substr(begin, end - begin);
        const std::size_t colon = field.find(':');
        all.push_back({std::string(row::trimmed(field.substr(0, colon))), type_of(field.substr(colon + 1))});
        begin = end + 1;
    }
    return row::Type::record(std::move(all));
}

std::string transcript(const Reader& reader, std::string_view input, std::size_t block_bytes) {
    std::string lines;
    const auto add = [&](std::string_view chunk, const Decoded& decoded) {
        ByteRows good;
        Failures failures;
        make_writer({}, decoded.rows->type())->encode(*decoded.rows, good, failures);
        KEYLINE_CHECK(good.size() + decoded.bad.size() == decoded.records.size());
        auto bad = decoded.bad.begin();
        for (std::size_t record = 0; record < decoded.records.size(); ++record) {
            if (bad == decoded.bad.end() || bad->record != record) {
                lines += good[record - (bad - decoded.bad.begin())];
                continue;
            }
            const Span span = decoded.records[record];
            lines += fmt::format("bad <{}> <{}> {} | {}\n", chunk.substr(span.begin, span.size),
                                 chunk.substr(bad->culprit.begin, bad->culprit.size), bad->reason, bad->help);
            ++bad;
        }
    };
    try {
        read_blocks(reader, input, block_bytes, add);
    } catch (const Error& error) {
        return fmt::format("error: {}\n", error.what());
    }
    return lines;
}

row::VectorPtr rows_of(const Reader& reader, std::string_view input) {
    row::VectorPtr rows;
    read_blocks(reader, input, input.size() + 1,
                [&](std::string_view, const Decoded& decoded) { rows = decoded.rows; });
    return rows;
}

std::string written(const Options& options, const row::Vector& values) {
    const auto writer = make_writer(options, values.type());
    ByteRows rows;
    Failures failures;
    writer->encode(values, rows, failures);
    std::string text = writer->header();
    auto failure = failures.begin();
    for (std::size_t row = 0; row < rows.size(); ++row) {
        text += rows[row];
        if (failure != failures.end() && failure->row == row) text += fmt::format("failure: {}\n", failure++->reason);
    }
    return text;
}

}  // namespace keyline::format::test
