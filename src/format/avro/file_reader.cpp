#include "format/avro/container.hpp"
#include "format/avro/values.hpp"
#include "format/binary/files.hpp"
#include "format/lines.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format::avro {
namespace {

/// What a block grows to is not known until it is decompressed, so a frame has only a few, unless they are tiny.
constexpr std::size_t most_compressed_blocks = 4;
constexpr std::size_t tiny_frame_bytes = 2 << 10;

/// Each record that is lost with a damaged block is a bad record, but the count may be damaged too.
constexpr std::size_t most_lost_records = 1 << 16;

/// A block is decoded whole, and a few bytes can stand for any number of records or of empty elements.
constexpr std::size_t most_block_records = 1 << 22;
constexpr std::size_t most_empty_in_block = 1 << 20;

struct Block {
    std::uint64_t records = 0;
    Span bytes;
};

struct BlocksLayout : Layout {
    std::shared_ptr<const Header> header;
    std::vector<Block> blocks;
    std::uint64_t records = 0;
};

class AvroFramer final : public Framer {
public:
    explicit AvroFramer(SchemaPtr stated) : stated_(std::move(stated)) {}

    Frame cut(std::string_view bytes, bool at_end) override {
        if (bytes.empty()) return {};
        const bool may_be_a_header = bytes.starts_with(magic) || (magic.starts_with(bytes) && !at_end);
        if (!header_ && stated_ && !may_be_a_header) is_bare_ = true;
        if (is_bare_) return cut_bare(bytes, at_end);
        // No block starts as a header does, so files that were joined end to end can be read.
        const Frame frame = !header_ || may_be_a_header ? cut_header(bytes) : cut_blocks(bytes);
        if (frame.end == 0 && at_end) throw Error("the Avro file is cut short");
        return frame;
    }

    std::string save() const override { return is_bare_ ? "bare" : header_ ? header_->bytes : ""; }

    void restore(std::string_view saved) override {
        is_bare_ = saved == "bare";
        if (is_bare_ && !stated_) throw Error("it was being read with a `schema_file`; give that again");
        if (!is_bare_) cut_header(saved);
    }

private:
    Frame cut_bare(std::string_view bytes, bool at_end) const {
        return binary::cut_records(bytes, at_end, [this](Cursor& in) {
            const char* const begin = in.position();
            Walker().skip(stated_->root(), in);
            return std::string_view(begin, in.position());
        });
    }

    Frame cut_header(std::string_view bytes) {
        std::optional<Header> header = Header::read(bytes);
        if (!header) return {};
        header_ = std::make_shared<Header>(std::move(*header));
        return {.begin = header_->bytes.size(), .end = header_->bytes.size(), .records = 0, .has_more = true};
    }

    Frame cut_blocks(std::string_view bytes) const {
        const auto layout = std::make_shared<BlocksLayout>();
        layout->header = header_;
        Frame frame{.layout = layout, .has_more = true};
        for (Cursor in(bytes); in.left() != 0 && !in.rest().starts_with(magic);) {
            const bool has_enough_compressed = header_->codec->decompress != nullptr && frame.end > tiny_frame_bytes &&
                                               layout->blocks.size() >= most_compressed_blocks;
            if (layout->records >= most_frame_records || has_enough_compressed) break;
            const std::optional<Block> block = read_block(bytes, in);
            if (!block) break;
            layout->blocks.push_back(*block);
            layout->records += block->records;
            frame.end = bytes.size() - in.left();
        }
        frame.records = layout->records;
        return frame;
    }

    std::optional<Block> read_block(std::string_view chunk, Cursor& in) const {
        try {
            const auto records = static_cast<std::uint64_t>(in.zigzag());
            const std::string_view bytes = read_bytes(in);
            if (in.bytes(mark_bytes) != header_->mark())
                throw Error("the Avro file is damaged: a block lacks its sync marker");
            if (records <= most_block_records) return Block{records, span_of(chunk, bytes)};
        } catch (const Fault&) {
            if (in.ran_out()) return std::nullopt;
        }
        throw Error(fmt::format("a block of the Avro file is damaged, or over the limit of 64 MiB or of {} records",
                                most_block_records));
    }

    SchemaPtr stated_;
    bool is_bare_ = false;
    std::shared_ptr<const Header> header_;
};

/// What a frame's strings point into.
struct OpenBlocks {
    std::shared_ptr<const void> owner;
    std::vector<Array<char>> buffers;
};

class AvroDecoder final : public Decoder {
public:
    AvroDecoder(SchemaPtr stated, const format::Schema& schema) : stated_(std::move(stated)), columns_(schema) {}

    Decoded decode(std::string_view chunk, const Layout* layout, const std::shared_ptr<const void>& owner) override {
        if (const auto* const bare = dynamic_cast<const binary::RecordsLayout*>(layout)) {
            plan_for(stated_);
            return binary::decode_records(chunk, *bare, stated_, *plan_, columns_, owner);
        }
        const auto& blocks = static_cast<const BlocksLayout&>(*layout);
        plan_for(blocks.header->schema);
        const auto open = std::make_shared<OpenBlocks>(OpenBlocks{owner});
        records_ = std::make_shared<Array<std::string_view>>();
        Decoded decoded;
        columns_.start(std::min(blocks.records, 2 * most_frame_records), open);
        for (const Block& block : blocks.blocks) {
            decode_block(text_of(chunk, block.bytes), block.records, *blocks.header->codec, *open, decoded.bad);
        }
        std::fill_n(decoded.records.extend(records_->size()), records_->size(), Span());
        binary::finish_batch(columns_, decoded);
        decoded.show = [writer = writer_, open, records = std::move(records_)](std::uint32_t record) {
            return binary::show(*writer, (*records)[record]);
        };
        return decoded;
    }

    std::vector<bool> fields_seen() const override { return columns_.fields_seen(); }

private:
    void plan_for(const SchemaPtr& writer) {
        if (writer == writer_) return;
        plan_ = writer->plan(columns_, stated_.get());
        writer_ = writer;
    }

    void decode_block(std::string_view bytes, std::size_t count, const Codec& codec, OpenBlocks& open,
                      std::vector<BadRecord>& bad) {
        try {
            if (codec.decompress != nullptr) {
                Array<char> buffer;
                codec.decompress(bytes, buffer);
                bytes = stored::view(open.buffers.emplace_back(std::move(buffer)));
            }
            if (count > bytes.size() + most_lost_records) binary::damaged("its block has fewer records than it says");
            columns_.reserve(records_->size() + count);
            records_->reserve(records_->size() + count);
            for (std::size_t empty = 0; count > 0; --count, empty += plan_->empty_elements()) {
                if (empty > most_empty_in_block)
                    throw Fault(
                        fmt::format("its block has over {} empty elements, which is the limit", most_empty_in_block));
                bytes.remove_prefix(decode_record(bytes, bad));
            }
            if (!bytes.empty()) binary::damaged("its block has more records than it says");
        } catch (const Fault& fault) {
            lose(bytes, count, fault, bad);
        }
    }

    /// Gives its size. Throws `Fault` only if its end cannot be found.
    std::size_t decode_record(std::string_view bytes, std::vector<BadRecord>& bad) {
        const auto row = static_cast<std::uint32_t>(records_->size());
        Cursor in(bytes);
        try {
            plan_->read(in, row);
        } catch (const Fault& fault) {
            in = Cursor(bytes);
            Walker().skip(writer_->root(), in);
            columns_.root().set_null(row);
            bad.push_back({.record = row, .reason = fault.what(), .help = fault.help});
        }
        records_->push_back({bytes.data(), in.position()});
        return bytes.size() - in.left();
    }

    /// The first of the records stands for all the bytes.
    void lose(std::string_view bytes, std::size_t count, const Fault& fault, std::vector<BadRecord>& bad) {
        count = std::clamp<std::size_t>(count, 1, most_lost_records);
        columns_.reserve(records_->size() + count);
        for (std::size_t i = 0; i < count; ++i) {
            const auto row = static_cast<std::uint32_t>(records_->size());
            columns_.root().set_null(row);
            bad.push_back({row, i == 0 ? fault.what() : "it follows a record of its block that cannot be read"});
            records_->push_back(i == 0 ? bytes : std::string_view());
        }
    }

    SchemaPtr stated_;
    binary::Columns columns_;
    SchemaPtr writer_;
    std::unique_ptr<binary::Plan> plan_;
    std::shared_ptr<Array<std::string_view>> records_;
};

}  // namespace

Reader file_reader(const Options& options, const format::Schema& schema) {
    const SchemaPtr stated = stated_schema(options);
    return {[stated] { return std::make_unique<AvroFramer>(stated); },
            [stated, schema] { return std::make_unique<AvroDecoder>(stated, schema); }};
}

}  // namespace keyline::format::avro
