#include "connector/filter.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <strings.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <new>

namespace keyline::connector {
namespace {

/// Lends a library the free end of the output.
class StepFilter : public Filter {
public:
    StepFilter() = default;
    StepFilter(const StepFilter&) = delete;
    StepFilter& operator=(const StepFilter&) = delete;

    void run(std::string_view& in, bool at_end, Array<char>& out, std::size_t most) final {
        most = std::clamp<std::size_t>(most, 16, most_per_step);
        out.reserve(out.size() + most);
        std::span<char> room(out.end(), most);
        // The end of a member, or a header, may give no output though more is to come.
        do {
            std::string_view part = in.substr(0, most_per_step);
            const std::size_t offered = part.size();
            step(part, at_end && offered == in.size(), room);
            in.remove_prefix(offered - part.size());
        } while (room.size() == most && !in.empty());
        out.resize(out.size() + most - room.size());
        if (at_end && in.empty() && room.size() == most) check_end();
    }

private:
    static constexpr std::size_t most_per_step = 16 << 20;

    /// Moves both `in` and `room` past what it used.
    virtual void step(std::string_view& in, bool at_end, std::span<char>& room) = 0;
    virtual void check_end() {}
};

/// Returns ISA-L's status.
template <class Stream, class Call>
int call_isal(Stream& stream, std::string_view& in, std::span<char>& room, Call call) {
    stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(in.data()));
    stream.avail_in = static_cast<std::uint32_t>(in.size());
    stream.next_out = reinterpret_cast<std::uint8_t*>(room.data());
    stream.avail_out = static_cast<std::uint32_t>(room.size());
    const int status = call(&stream);
    in.remove_prefix(in.size() - stream.avail_in);
    room = room.last(stream.avail_out);
    return status;
}

class GzipReader final : public StepFilter {
    void step(std::string_view& in, bool /*at_end*/, std::span<char>& room) override {
        if (part_ == Part::none) {
            if (in.empty()) return;
            isal_inflate_init(&stream_);
            stream_.crc_flag = ISAL_GZIP_NO_HDR_VER;
            isal_gzip_header_init(&header_);
            part_ = Part::header;
        }
        // `isal_inflate` can read the header too, but forgets its flags if it comes in pieces.
        const int status = call_isal(stream_, in, room, [this](inflate_state* stream) {
            if (part_ == Part::header) {
                if (const int read = isal_read_gzip_header(stream, &header_); read != ISAL_DECOMP_OK) return read;
                part_ = Part::body;
            }
            return isal_inflate(stream);
        });
        if (status < 0) throw Error(part_ == Part::header ? "it is not gzip data" : "the gzip data is damaged");
        if (stream_.block_state == ISAL_BLOCK_FINISH) part_ = Part::none;
    }

    void check_end() override {
        if (part_ != Part::none) throw Error("the gzip data is cut short");
    }

    /// Of the member that is being read.
    enum class Part : std::uint8_t { none, header, body };

    Part part_ = Part::none;
    isal_gzip_header header_{};
    inflate_state stream_{};
};

class GzipWriter final : public StepFilter {
public:
    GzipWriter() { start_member(); }  // Even a file with no content needs one.

private:
    void step(std::string_view& in, bool at_end, std::span<char>& room) override {
        if (stream_.internal_state.state == ZSTATE_END) {
            if (in.empty()) return;
            start_member();
        }
        stream_.end_of_stream = at_end ? 1 : 0;
        const int status = call_isal(stream_, in, room, isal_deflate);
        KEYLINE_CHECK(status == COMP_OK);
    }

    void start_member() {
        isal_deflate_init(&stream_);
        stream_.gzip_flag = IGZIP_GZIP;
        stream_.level = 2;
        stream_.level_buf = scratch_.data();
        stream_.level_buf_size = scratch_.size();
    }

    isal_zstream stream_{};
    alignas(64) std::array<std::uint8_t, ISAL_DEF_LVL2_DEFAULT> scratch_{};
};

/// Returns zstd's hint, which is 0 at the end of a frame.
template <class Call>
std::size_t call_zstd(std::string_view& in, std::span<char>& room, Call call) {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{room.data(), room.size(), 0};
    const std::size_t hint = call(&to, &from);
    in.remove_prefix(from.pos);
    room = room.subspan(to.pos);
    return hint;
}

class ZstdReader final : public StepFilter {
public:
    ZstdReader() {
        if (context_ == nullptr) throw std::bad_alloc();
    }
    ~ZstdReader() override { ZSTD_freeDCtx(context_); }

private:
    void step(std::string_view& in, bool /*at_end*/, std::span<char>& room) override {
        // zstd takes a run of calls that can do nothing for damage, and a followed file may rest within a frame.
        if (in.empty() && !may_hold_output_) return;
        const std::size_t hint =
            call_zstd(in, room, [&](auto* to, auto* from) { return ZSTD_decompressStream(context_, to, from); });
        if (ZSTD_getErrorCode(hint) == ZSTD_error_frameParameter_windowTooLarge) {
            throw Error("its zstd window is over the limit of 128 MiB; compress it with at most `--long=27`");
        }
        if (ZSTD_isError(hint) != 0) {
            throw Error(fmt::format("it is not zstd data, or is damaged ({})", ZSTD_getErrorName(hint)));
        }
        in_frame_ = hint != 0;
        may_hold_output_ = in_frame_ && room.empty();
    }

    void check_end() override {
        if (in_frame_) throw Error("the zstd data is cut short");
    }

    ZSTD_DCtx* context_ = ZSTD_createDCtx();
    bool in_frame_ = false;
    bool may_hold_output_ = false;
};

class ZstdWriter final : public StepFilter {
public:
    ZstdWriter() {
        if (context_ == nullptr) throw std::bad_alloc();
        ZSTD_CCtx_setParameter(context_, ZSTD_c_checksumFlag, 1);
    }
    ~ZstdWriter() override { ZSTD_freeCCtx(context_); }

private:
    void step(std::string_view& in, bool at_end, std::span<char>& room) override {
        if (in.empty() && !in_frame_) return;
        const std::size_t hint = call_zstd(in, room, [&](auto* to, auto* from) {
            return ZSTD_compressStream2(context_, to, from, at_end ? ZSTD_e_end : ZSTD_e_continue);
        });
        if (ZSTD_isError(hint) != 0) throw Error(fmt::format("zstd cannot compress ({})", ZSTD_getErrorName(hint)));
        in_frame_ = !at_end || hint != 0;
    }

    ZSTD_CCtx* context_ = ZSTD_createCCtx();
    bool in_frame_ = true;  // Even a file with no content needs one.
};

class Transcoder final : public StepFilter {
public:
    explicit Transcoder(const std::string& encoding)
        : encoding_(encoding), converter_(iconv_open("UTF-8", encoding.c_str())) {
        if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
            throw Error(
                fmt::format("the encoding \"{}\" is unknown; common ones are utf-16, latin1 and windows-1252, and "
                            "`iconv -l` lists all",
                            encoding));
        }
    }
    ~Transcoder() override { iconv_close(converter_); }

private:
    void step(std::string_view& in, bool at_end, std::span<char>& room) override {
        if (!unfinished_.empty()) {
            if (!in.empty()) {
                unfinished_ += in.front();
                in.remove_prefix(1);
            }
            std::string_view held = unfinished_;
            convert(held, room);
            unfinished_.erase(0, unfinished_.size() - held.size());
        } else if (!in.empty()) {
            if (!convert(in, room)) unfinished_ = std::exchange(in, {});
        } else if (at_end) {
            // Some encodings hold a letter back to see whether an accent follows.
            std::string_view nothing;
            convert(nothing, room);
        }
    }

    /// False if `in` ends inside a character.
    bool convert(std::string_view& in, std::span<char>& room) {
        char* from = const_cast<char*>(in.data());
        std::size_t from_size = in.size();
        char* to = room.data();
        std::size_t to_size = room.size();
        const int fault =
            iconv(converter_, &from, &from_size, &to, &to_size) == static_cast<std::size_t>(-1) ? errno : 0;
        offset_ += in.size() - from_size;
        in.remove_prefix(in.size() - from_size);
        room = room.last(to_size);
        if (fault == EILSEQ)
            throw Error(fmt::format("byte {} is not valid {}; check `encoding`", offset_ + 1, encoding_));
        return fault != EINVAL;
    }

    void check_end() override {
        if (!unfinished_.empty()) throw Error(fmt::format("it ends in the middle of a {} character", encoding_));
    }

    std::string encoding_;
    iconv_t converter_;
    std::string unfinished_;
    std::uint64_t offset_ = 0;
};

bool has_extension(std::string_view path, std::string_view extension) {
    return path.size() >= extension.size() &&
           strncasecmp(&path[path.size() - extension.size()], extension.data(), extension.size()) == 0;
}

}  // namespace

std::unique_ptr<Filter> decompressor_for(std::string_view path) {
    if (has_extension(path, ".gz")) return std::make_unique<GzipReader>();
    if (has_extension(path, ".zst")) return std::make_unique<ZstdReader>();
    return nullptr;
}

std::unique_ptr<Filter> compressor_for(std::string_view path) {
    if (has_extension(path, ".gz")) return std::make_unique<GzipWriter>();
    if (has_extension(path, ".zst")) return std::make_unique<ZstdWriter>();
    return nullptr;
}

std::unique_ptr<Filter> transcoder_from(const std::string& encoding) {
    return encoding.empty() ? nullptr : std::make_unique<Transcoder>(encoding);
}

}  // namespace keyline::connector
