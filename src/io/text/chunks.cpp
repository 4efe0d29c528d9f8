#include "io/text/chunks.hpp"

#include "row/column.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::io {
namespace {

using connector::PlacedPiece;

/// Counts the lines up to rising offsets in a piece.
class LineCounter {
public:
    std::uint64_t line_at(std::string_view text, const PlacedPiece::Passage& passage, std::size_t offset) {
        if (offset < offset_ || offset_ <= passage.begin) {
            offset_ = passage.begin;
            lines_ = 0;
        }
        lines_ += connector::count_line_feeds(text.substr(offset_, offset - offset_));
        offset_ = offset;
        return passage.line + lines_;
    }

private:
    std::size_t offset_ = 0;
    std::uint64_t lines_ = 0;
};

class TextChunk final : public dataflow::Chunk {
public:
    TextChunk(TextDecoding& decoding, bool with_offsets, PlacedPiece placed)
        : decoding_(decoding), with_offsets_(with_offsets), placed_(std::move(placed)), piece_(placed_.piece) {}

    std::size_t bytes() const override {
        return std::max<std::size_t>(piece_.memory->capacity(),
                                     (piece_.end.line - piece_.line) * dataflow::least_record_bytes);
    }

    Records decode(unsigned shard, std::vector<dataflow::Undecodable>& bad) override {
        if (!placed_.fault.empty()) {
            records_.push_back({0, static_cast<std::uint32_t>(piece_.text.size())});
            bad.push_back({0, {.message = placed_.fault}});
            return {};
        }
        TextDecoding::Decoded decoded = decoding_.decode(shard, piece_.text, piece_.layout.get(), piece_.memory);
        records_ = std::move(decoded.records);
        show_ = std::move(decoded.show);
        bad = std::move(decoded.bad);
        if (with_offsets_) static_cast<row::RowColumn&>(*decoded.good.values).vectors.push_back(line_numbers(bad));
        return std::move(decoded.good);
    }

    dataflow::Origin origin(std::uint32_t index) override {
        const format::Span record = records_[index];
        const std::uint64_t line = line_of(index);
        return {fmt::format("{}:{}", passage_of(index).name, line), line,
                show_ ? show_(index) : std::string(piece_.text.substr(record.begin, record.size))};
    }

private:
    const PlacedPiece::Passage& passage_of(std::uint32_t index) const {
        return *std::prev(
            std::ranges::upper_bound(placed_.passages, records_[index].begin, {}, &PlacedPiece::Passage::begin));
    }

    std::uint64_t line_of(std::uint32_t index) {
        return show_ ? piece_.line + index : lines_.line_at(piece_.text, passage_of(index), records_[index].begin);
    }

    row::VectorPtr line_numbers(const std::vector<dataflow::Undecodable>& bad) {
        auto numbers = std::make_shared<row::Vector>(row::Type(row::Kind::integer), records_.size() - bad.size());
        auto number = numbers->values<std::int64_t>().begin();
        auto next_bad = bad.begin();
        for (std::uint32_t index = 0; index < records_.size(); ++index) {
            if (next_bad != bad.end() && next_bad->index == index) {
                ++next_bad;
            } else {
                *number++ = static_cast<std::int64_t>(line_of(index));
            }
        }
        return numbers;
    }

    TextDecoding& decoding_;
    const bool with_offsets_;
    const PlacedPiece placed_;
    const connector::Piece& piece_;
    Array<format::Span> records_;
    decltype(format::Decoded::show) show_;
    LineCounter lines_;
};

class DecodedChunks final : public connector::TextChunks {
public:
    DecodedChunks(const SourceSpec& spec, const TextFormats& formats, std::size_t shards)
        : with_offsets_(spec.with_offsets), decoding_(spec, formats, shards) {}

    std::shared_ptr<dataflow::Chunk> wrap(PlacedPiece piece) override {
        return std::make_shared<TextChunk>(decoding_, with_offsets_, std::move(piece));
    }
    void report(Summary& summary) const override { decoding_.report(summary); }

private:
    const bool with_offsets_;
    TextDecoding decoding_;
};

}  // namespace

std::unique_ptr<connector::TextChunks> make_text_chunks(const SourceSpec& spec, const TextFormats& formats,
                                                        std::size_t shards) {
    return std::make_unique<DecodedChunks>(spec, formats, shards);
}

}  // namespace keyline::io
