#include "connector/file_sink.hpp"

#include "base/diagnostic.hpp"
#include "connector/earlier_output.hpp"
#include "connector/file_list.hpp"
#include "connector/file_mark.hpp"
#include "connector/filter.hpp"

#include <fmt/core.h>

#include <charconv>
#include <filesystem>

namespace keyline::connector {
namespace {

using runtime::Access;
using runtime::FileStatus;
using runtime::Task;

constexpr std::uint64_t sync_ahead_bytes = 2 << 20;

/// Where a path leads. Renaming a file to a link would replace the link.
struct Destination {
    explicit Destination(const std::string& given) : path(given) {
        constexpr int most_links = 40;
        std::error_code no_link;
        for (int links = 0; links < most_links; ++links) {
            // What such a link leads to may be a socket, or a file that the shell has opened for appending.
            if (path.parent_path() == "/proc/self/fd" || path.parent_path() == "/dev/fd") {
                const std::string number = path.filename();
                std::from_chars(number.data(), number.data() + number.size(), descriptor.emplace(-1));
                return;
            }
            const std::filesystem::path target = std::filesystem::read_symlink(path, no_link);
            if (no_link) return;
            path = path.parent_path() / target;
        }
    }

    std::filesystem::path path;
    /// Set if it is one that the process was started with, as for `/dev/stderr`.
    std::optional<int> descriptor;
};

class FileSink final : public dataflow::Sink {
public:
    FileSink(const FileSinkSpec& spec, const dataflow::SinkSetup& setup)
        : spec_(spec),
          destination_(spec.path),
          files_(setup.platform.files()),
          packer_(spec.writer ? spec.writer->packer() : nullptr),
          compressor_(compressor_for(spec.path)),
          is_durable_(!setup.state_folder.empty()) {
        const std::optional<FileStatus> found =
            spec.path == standard_stream ? FileStatus{FileStatus::Kind::stream} : files_.status(spec.path);
        if (found && found->kind == FileStatus::Kind::folder)
            throw Error(spec.path + ": this is a folder; name a file to write");
        if (!files_.status(runtime::folder_of(spec.path))) {
            throw Error(
                render({.place = spec.path, .message = "its folder does not exist", .help = "make the folder first"}));
        }
        is_stream_ = destination_.descriptor || (found && found->kind == FileStatus::Kind::stream);
        is_partial_ = !is_stream_ && !spec.is_rejects && !setup.is_endless;
        written_path_ = destination_.path.string() + (is_partial_ ? ".partial" : "");
        if (is_durable_) settled_path_ = settled_path(spec.path, setup.state_folder);
        const bool is_resumed = setup.saved && !setup.saved->empty() && resume(setup);
        if (setup.is_endless && !is_resumed && found && !is_stream_) {
            length_ = found->size;
            examine_earlier_output();
        }
        has_output_ = !setup.is_finished || setup.saved;
    }

    void open() override {
        if (!spec_.is_rejects || length_ != 0) return open_file();
        if (!is_stream_) files_.remove(written_path_);
    }

    /// No bytes end the packer's block.
    Task<> write(runtime::Shard& shard, std::string_view bytes) override {
        if (!file_) open_file();
        if (!bytes.empty() && std::exchange(owes_line_end_, false)) co_await put(shard, "\n", false);
        if (length_ == 0 && !std::exchange(has_header_, true)) co_await put(shard, spec_.header, false);
        if (packer_) {
            packed_.clear();
            bytes.empty() ? packer_->flush(packed_) : packer_->add(bytes, packed_);
            bytes = stored::view(packed_);
        }
        co_await put(shard, bytes, false);
    }

    Task<> flush(runtime::Shard& shard) override {
        if (!file_) co_return;
        co_await write(shard, {});
        if (compressor_ && (has_open_frame_ || length_ == 0)) co_await put(shard, {}, true);
    }

    Task<> finish(runtime::Shard& /*shard*/) override {
        if (file_) file_->check_writes();
        co_return;
    }

    std::string save() override {
        if (mark_.length != length_) mark_ = is_stream_ ? FileMark{.length = length_} : FileMark::of(*file_, length_);
        Array<char> out;
        stored::write_text(out, settled_path_);
        mark_.write(out);
        if (owes_line_end_) out.push_back('\n');
        return std::string(stored::view(out));
    }

    void sync() override {
        if (is_stream_ || !is_unsynced_.exchange(false)) return;
        file_->sync();
        if (!std::exchange(is_name_synced_, true)) files_.sync_folder(runtime::folder_of(written_path_));
    }

    void publish() override {
        if (!has_output_ || !is_partial_) return;
        // An earlier run may have renamed it, and crashed before that was durable.
        if (files_.status(written_path_)) files_.rename(written_path_, destination_.path);
        if (is_durable_) files_.sync_folder(runtime::folder_of(written_path_));
    }

    std::vector<std::string> paths() const override {
        if (is_stream_) return {};
        return is_partial_ ? std::vector{spec_.path, written_path_} : std::vector{spec_.path};
    }

private:
    /// False if what was saved says nothing of this file.
    bool resume(const dataflow::SinkSetup& setup) {
        std::string_view saved = *setup.saved;
        const std::string_view path = stored::read_text(saved);
        const FileMark mark = FileMark::read(saved);
        if (mark.length == 0) return path == settled_path_;
        const auto refuse = [&](const std::string& cause, const std::string& remedy) {
            dataflow::refuse_to_resume(setup.state_folder, setup.name, cause, remedy);
        };
        if (path != settled_path_) {
            refuse(fmt::format("\"{}\" now writes {}, but was writing {} (as seen from the state folder)", setup.name,
                               settled_path_, path),
                   "change the path back");
        }
        mark_ = mark;
        length_ = mark.length;
        owes_line_end_ = !saved.empty();
        const bool is_there = is_stream_ || files_.status(written_path_);
        if (is_stream_ || (setup.is_finished && (!is_there || spec_.is_rejects))) return true;
        const auto difference = is_there ? mark.difference({files_, written_path_, Access::read}) : "is gone";
        if (difference)
            refuse(fmt::format("output {} of \"{}\" {}", written_path_, setup.name, *difference),
                   "put the file back as it was");
        return true;
    }

    void examine_earlier_output() {
        const runtime::File file(files_, written_path_, Access::read);
        const EarlierOutput earlier(file, length_);
        if (earlier.empty()) {
            length_ = 0;
        } else if (!earlier.starts_with(spec_.header)) {
            throw Error(render({.place = spec_.path,
                                .message = "cannot append to this file, since it starts with another header or schema",
                                .help = "move it away, or write to another path"}));
        }
        owes_line_end_ = spec_.has_lines && !earlier.ends_line();
        mark_ = FileMark::of(file, length_);
    }

    void open_file() {
        if (spec_.path == standard_stream) {
            file_.emplace(files_, Access::write);
        } else if (destination_.descriptor) {
            file_.emplace(files_, *destination_.descriptor, spec_.path);
        } else {
            file_.emplace(files_, written_path_, spec_.is_rejects ? Access::write_private : Access::write);
        }
        if (is_stream_) return;
        if (!file_->try_lock()) throw Error(written_path_ + ": another job is writing this file");
        file_->truncate(length_);
        is_unsynced_ = true;
    }

    Task<> put(runtime::Shard& shard, std::string_view bytes, bool ends_frame) {
        if (compressor_ && (!bytes.empty() || ends_frame)) {
            compressed_.clear();
            while (compressor_->run_some(bytes, ends_frame, compressed_)) {
            }
            bytes = stored::view(compressed_);
            has_open_frame_ = !ends_frame;
        }
        if (bytes.empty()) co_return;
        co_await file_->write(shard, bytes,
                              is_stream_ ? runtime::Transfer::stream : static_cast<std::int64_t>(length_));
        const bool starts_sync =
            is_durable_ && !is_stream_ && length_ / sync_ahead_bytes != (length_ + bytes.size()) / sync_ahead_bytes;
        if (starts_sync) file_->start_sync();
        length_ += bytes.size();
        is_unsynced_ = true;
    }

    const FileSinkSpec spec_;
    const Destination destination_;
    runtime::FileSystem& files_;
    std::unique_ptr<format::Packer> packer_;
    std::unique_ptr<Filter> compressor_;
    const bool is_durable_;
    bool is_stream_;
    bool is_partial_;
    std::string written_path_;
    std::string settled_path_;
    /// False for a sink that was added to a job that had finished.
    bool has_output_;
    /// The file's last line was there before the job, and has no end.
    bool owes_line_end_ = false;

    std::optional<runtime::File> file_;
    std::uint64_t length_ = 0;
    FileMark mark_;
    bool has_header_ = false;
    bool has_open_frame_ = false;
    Array<char> packed_;
    Array<char> compressed_;
    std::atomic<bool> is_unsynced_ = false;
    bool is_name_synced_ = false;
};

}  // namespace

std::unique_ptr<dataflow::Sink> make_file_sink(const FileSinkSpec& spec, const dataflow::SinkSetup& setup) {
    return std::make_unique<FileSink>(spec, setup);
}

}  // namespace keyline::connector
