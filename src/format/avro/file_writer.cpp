#include "format/avro/container.hpp"
#include "format/avro/values.hpp"
#include "format/binary/files.hpp"

namespace keyline::format::avro {
namespace {

constexpr std::size_t block_bytes = 64 << 10;

/// Ends a block by its size alone, so that the file does not depend on how records were batched.
class BlockPacker final : public Packer {
public:
    BlockPacker(const Codec& codec, std::string mark) : codec_(codec), mark_(std::move(mark)) {}

    void add(std::string_view rows, Array<char>& out) override {
        while (!rows.empty()) {
            const std::string_view record = stored::read_text(rows);
            if (block_.size() + record.size() > block_bytes || records_ == block_bytes) flush(out);
            block_.append(record);
            ++records_;
        }
    }

    void flush(Array<char>& out) override {
        if (records_ == 0) return;
        compressed_.clear();
        if (codec_.compress != nullptr) codec_.compress(stored::view(block_), compressed_);
        binary::write_zigzag(out, static_cast<std::int64_t>(std::exchange(records_, 0)));
        write_bytes(out, stored::view(codec_.compress == nullptr ? block_ : compressed_));
        out.append(mark_);
        block_.clear();
    }

private:
    const Codec& codec_;
    std::string mark_;
    std::size_t records_ = 0;
    Array<char> block_;
    Array<char> compressed_;
};

/// Each row is a record after its length, by which the packer counts them.
class ContainerWriter final : public Writer {
public:
    ContainerWriter(std::string_view header, const row::Type& type)
        : header_(*Header::read(header)), encoder_(header_.schema->encoder(type)) {}

    std::string header() const override { return header_.bytes; }
    std::string definition() const override { return "of the schema and codec " + binary::uuid_text(header_.mark()); }
    std::unique_ptr<Packer> packer() const override {
        return std::make_unique<BlockPacker>(*header_.codec, std::string(header_.mark()));
    }

    void encode(const row::Vector& values, ByteRows& out, Failures& failures) const override {
        binary::write_sized_rows(*encoder_, values, out, failures);
    }

private:
    Header header_;
    std::unique_ptr<binary::Encoder> encoder_;
};

}  // namespace

WriterPtr file_writer(const Options& options, const row::Type& type) {
    const std::string header = header_for(schema_to_write(options, type, "Value"), Codec::named(options.codec));
    return std::make_shared<ContainerWriter>(header, type);
}

}  // namespace keyline::format::avro
