#include "cli/init/sample.hpp"

#include "connector/file_list.hpp"
#include "connector/filter.hpp"
#include "format/lines.hpp"
#include "row/json_reader.hpp"
#include "runtime/file.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <system_error>

namespace keyline::cli::init {
namespace {

constexpr std::size_t sample_block_bytes = 256 << 10;
constexpr std::uint64_t most_sampled_bytes = 512 << 20;
constexpr std::size_t most_held_bytes = 64 << 20;
constexpr std::chrono::milliseconds patience_with_stream(2000);

/// Waits for the first line however long it takes, and for the rest only a moment. True if the stream ends.
bool take_from_stream(int descriptor, const std::string& name, std::string& held) {
    using Clock = std::chrono::steady_clock;
    std::optional<Clock::time_point> deadline;
    for (std::string block(sample_block_bytes, '\0'); held.size() < most_held_bytes;) {
        const auto left =
            std::chrono::ceil<std::chrono::milliseconds>(deadline.value_or(Clock::time_point()) - Clock::now());
        pollfd readable{descriptor, POLLIN, 0};
        if ((deadline && left.count() <= 0) || poll(&readable, 1, deadline ? static_cast<int>(left.count()) : -1) == 0)
            break;
        const ssize_t size = ::read(descriptor, block.data(), block.size());
        if (size == 0) return true;
        if (size < 0 && (errno == EINTR || errno == EAGAIN)) continue;
        if (size < 0) throw Error("cannot read " + name + ": " + std::generic_category().message(errno));
        const std::string_view arrived(block.data(), size);
        held += arrived;
        if (!deadline && arrived.find_first_of("\n}") != arrived.npos) deadline = Clock::now() + patience_with_stream;
    }
    return false;
}

bool is_beyond_ascii(char byte) { return (byte & 0x80) != 0; }

/// Over 0 if most of the words that are not ASCII are UTF-8. Those at the edges of a block may be cut.
int utf8_majority(std::string_view block) {
    int majority = 0;
    for (auto begin = block.begin(); (begin = std::find_if(begin, block.end(), is_beyond_ascii)) != block.end();) {
        const auto end = std::find_if_not(begin, block.end(), is_beyond_ascii);
        const bool is_valid = row::is_utf8({begin, end});
        if (is_valid || (begin != block.begin() && end != block.end())) majority += is_valid ? 1 : -1;
        begin = end;
    }
    return majority;
}

}  // namespace

Sample::Sample(const std::vector<std::string>& addresses) {
    const bool is_standard = addresses.front() == connector::standard_stream;
    for (const std::string& path :
         is_standard ? addresses : connector::list_files(runtime::real_file_system(), addresses)) {
        files_.push_back(open(path));
    }
}

Sample::Input Sample::open(const std::string& path) {
    runtime::FileSystem& files = runtime::real_file_system();
    const bool is_standard = path == connector::standard_stream;
    Input input{path, is_standard ? "standard input" : path};
    const int descriptor = is_standard ? STDIN_FILENO : files.open(path, runtime::Access::read);
    const runtime::FileStatus status = files.status(descriptor);
    if (status.kind == runtime::FileStatus::Kind::file && status.size != 0) {
        input.start = std::max<off_t>(lseek(descriptor, 0, SEEK_CUR), 0);
    } else {
        input.has_ended = take_from_stream(descriptor, input.name, input.held.emplace());
    }
    if (!is_standard) files.close(descriptor);
    return input;
}

bool Sample::pour(const Input& input, const Take& take) const {
    std::vector<std::unique_ptr<connector::Filter>> filters;
    if (auto filter = connector::decompressor_for(input.path)) filters.push_back(std::move(filter));
    if (auto filter = connector::transcoder_from(encoding_)) filters.push_back(std::move(filter));
    const std::function<bool(std::size_t, std::string_view, bool)> pass = [&](std::size_t step, std::string_view in,
                                                                              bool at_end) {
        if (step == filters.size()) return in.empty() || take(in);
        for (Array<char> out;; out.clear()) {
            try {
                filters[step]->run(in, at_end, out, sample_block_bytes);
            } catch (const Error& error) {
                throw Error(input.name + ": " + error.what());
            }
            if (out.empty() && in.empty()) return pass(step + 1, {}, at_end);
            if (!pass(step + 1, stored::view(out), false)) return false;
        }
    };

    std::optional<runtime::File> file;
    if (!input.held && input.path == connector::standard_stream)
        file.emplace(runtime::real_file_system(), runtime::Access::read);
    if (!input.held && !file) file.emplace(runtime::real_file_system(), input.path, runtime::Access::read);
    for (std::uint64_t offset = input.start;;) {
        const std::string block =
            file ? file->read_now(offset, sample_block_bytes) : input.held->substr(offset, sample_block_bytes);
        if (block.empty()) return input.has_ended && pass(0, {}, true);
        if (!pass(0, block, false)) return false;
        offset += block.size();
    }
}

std::string Sample::likely_encoding() const {
    int majority = 0;
    std::uint64_t bytes = 0;
    bool is_wide = false;
    for (const Input& input : files_) {
        pour(input, [&](std::string_view block) {
            is_wide = bytes == 0 && (block.starts_with("\xff\xfe") || block.starts_with("\xfe\xff"));
            bytes += block.size();
            majority = utf8_majority(block);
            return !is_wide && majority == 0 && bytes < most_sampled_bytes;
        });
        if (is_wide || majority != 0 || bytes >= most_sampled_bytes) break;
    }
    return is_wide ? "utf-16" : majority < 0 ? "windows-1252" : "";
}

Sample::Head Sample::head(std::size_t file) const {
    Head head;
    head.is_whole = pour(files_[file], [&](std::string_view block) {
        head.padded += block;
        return head.padded.size() < format::most_probed_bytes;
    });
    if (head.padded.starts_with("\xef\xbb\xbf")) head.padded.erase(0, 3);
    head.padded.append(format::padding, '\0');
    return head;
}

bool Sample::read(const format::Reader& reader, const Visit& visit) const {
    bool is_whole = true;
    std::uint64_t bytes = 0;
    for (const Input& input : files_) {
        connector::Cutter cutter(input.name, reader.framer(), {});
        std::uint64_t blocks = 0;
        const auto add = [&](std::string_view text, bool is_last) {
            connector::Block block(text.size() + sample_block_bytes / 16);
            block.memory.append(text);
            block.line_feeds = connector::count_line_feeds(text);
            block.is_last = is_last;
            cutter.add(blocks++, std::move(block), [&](const connector::Piece& piece) {
                if (!piece.text.empty()) visit(piece, input.name);
            });
        };
        // Once the limit is reached, each further file still gives its first block.
        const bool has_ended = pour(input, [&](std::string_view text) {
            if (blocks != 0 && bytes >= most_sampled_bytes) return false;
            add(text, false);
            bytes += text.size();
            return true;
        });
        if (has_ended) add({}, true);
        is_whole &= has_ended;
    }
    return is_whole;
}

}  // namespace keyline::cli::init
