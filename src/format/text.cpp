#include "format/cells.hpp"
#include "format/formats.hpp"
#include "format/lines.hpp"
#include "row/json_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format {
namespace {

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
                failures.push_back(
                    {row, "the format text cannot write null; replace it with `coalesce`, or filter it out"});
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

}  // namespace

row::Type text_schema() { return row::Type::record({{"line", row::Type(row::Kind::string)}}); }

Factories text_reader(const Options& options, const Schema& schema) {
    return {[] { return std::make_unique<LineFramer>(); },
            [options, schema] { return std::make_unique<TextDecoder>(options, schema); }};
}

std::shared_ptr<const Writer> text_writer(const Options& /*options*/, const row::Type& type) {
    if (type.kind() == row::Kind::record && type.fields().size() != 1) {
        throw Error(fmt::format(
            "the format text writes one value per line, but the records are {}; `map` them to one field, or write json",
            type.to_string()));
    }
    return std::make_shared<TextWriter>();
}

}  // namespace keyline::format
