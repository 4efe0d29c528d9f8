#include "format/avro/codec.hpp"

#include "format/binary/cursor.hpp"
#include "format/format.hpp"
#include "row/column_builder.hpp"

#include <fmt/core.h>
#include <snappy.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#include <memory>

namespace keyline::format::avro {
namespace {

using binary::Fault;

[[noreturn]] void damaged(std::string_view codec) {
    throw Fault(fmt::format("its block is damaged, and {} cannot decompress it", codec));
}

void check_size(std::size_t size) {
    if (size > most_record_bytes) throw Fault("its block decompresses to over 64 MiB, which is the limit");
}

/// Makes room for more of a block whose size is not known.
std::span<char> more_room(Array<char>& out, std::size_t compressed) {
    check_size(out.size());
    out.reserve(out.size() + std::min(4 * compressed, most_record_bytes) + 1024);
    return {out.end(), std::min(out.capacity(), most_record_bytes + 1) - out.size()};
}

void run_zlib(z_stream& stream, int (*run)(z_stream*, int), int flush, std::string_view in, Array<char>& out) {
    stream.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream.avail_in = static_cast<uInt>(in.size());
    for (int status = Z_OK; status != Z_STREAM_END;) {
        const std::span<char> room = more_room(out, in.size());
        stream.next_out = reinterpret_cast<Bytef*>(room.data());
        stream.avail_out = static_cast<uInt>(room.size());
        status = run(&stream, flush);
        out.resize(out.size() + room.size() - stream.avail_out);
        if (status != Z_OK && status != Z_STREAM_END) damaged("deflate");
    }
}

void deflate_block(std::string_view block, Array<char>& out) {
    z_stream stream{};
    KEYLINE_CHECK(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK);
    const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, deflateEnd);
    run_zlib(stream, deflate, Z_FINISH, block, out);
}

void inflate_block(std::string_view block, Array<char>& out) {
    z_stream stream{};
    KEYLINE_CHECK(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
    const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, inflateEnd);
    run_zlib(stream, inflate, Z_NO_FLUSH, block, out);
}

constexpr std::size_t checksum_bytes = 4;

std::uint64_t checksum_of(std::string_view bytes) {
    return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void snappy_block(std::string_view block, Array<char>& out) {
    std::size_t size = 0;
    out.reserve(snappy::MaxCompressedLength(block.size()));
    snappy::RawCompress(block.data(), block.size(), out.data(), &size);
    out.resize(size);
    binary::write_big_endian(out, checksum_of(block), checksum_bytes);
}

void unsnappy_block(std::string_view block, Array<char>& out) {
    const std::size_t compressed = block.size() - std::min(block.size(), checksum_bytes);
    std::size_t size = 0;
    if (!snappy::GetUncompressedLength(block.data(), compressed, &size)) damaged("snappy");
    check_size(size);
    out.resize(size);
    if (!snappy::RawUncompress(block.data(), compressed, out.data())) damaged("snappy");
    if (checksum_of(stored::view(out)) != binary::read_big_endian(block.substr(compressed)))
        throw Fault("its block is damaged, and fails its checksum");
}

void zstd_block(std::string_view block, Array<char>& out) {
    out.reserve(ZSTD_compressBound(block.size()));
    const std::size_t size = ZSTD_compress(out.data(), out.capacity(), block.data(), block.size(), ZSTD_CLEVEL_DEFAULT);
    KEYLINE_CHECK(ZSTD_isError(size) == 0);
    out.resize(size);
}

void unzstd_block(std::string_view block, Array<char>& out) {
    thread_local const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                       ZSTD_freeDCtx);
    ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
    ZSTD_inBuffer in{block.data(), block.size(), 0};
    for (std::size_t expected = 1; expected != 0 || in.pos < in.size;) {
        const std::span<char> room = more_room(out, block.size());
        ZSTD_outBuffer filled{room.data(), room.size(), 0};
        expected = ZSTD_decompressStream(context.get(), &filled, &in);
        out.resize(out.size() + filled.pos);
        const bool is_cut_short = expected != 0 && in.pos == in.size && filled.pos < filled.size;
        if (ZSTD_isError(expected) != 0 || is_cut_short) damaged("zstd");
    }
}

constexpr Codec codecs[] = {
    {"null"},
    {"deflate", deflate_block, inflate_block},
    {"snappy", snappy_block, unsnappy_block},
    {"zstandard", zstd_block, unzstd_block},
};

}  // namespace

const Codec& Codec::named(std::string_view name) {
    for (const Codec& codec : codecs) {
        if (codec.name == (name == "zstd" ? "zstandard" : name.empty() || name == "none" ? "null" : name)) return codec;
    }
    throw Error(
        fmt::format("there is no Avro codec `{}` here; there are: null, deflate, snappy, zstd", row::excerpt(name)));
}

}  // namespace keyline::format::avro
