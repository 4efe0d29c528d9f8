#pragma once

#include "connector/file_progress.hpp"
#include "connector/serial_reader.hpp"
#include "dataflow/source.hpp"

#include <deque>
#include <mutex>

namespace keyline::connector {

/// Reads files one after another, or standard input, and gives pieces of whole records in order. Every shard reads
/// blocks of a plain file through its own reactor, at once; only framing takes turns. Any shard may call it.
class FileReader {
public:
    struct Taken {
        Piece piece;
        std::string_view file_name;  // Lives as long as the reader.
    };

    /// Throws `Error` if a file is missing, or if one that was being read before a restart has changed.
    FileReader(const std::vector<std::string>& addresses, std::string encoding,
               std::shared_ptr<const format::Reader> format, const dataflow::SourceSetup& setup);

    // As for `dataflow::Source`.
    runtime::Task<> pump(runtime::Shard& shard, const std::function<void()>& arrived);
    void wind_down() { is_winding_down_ = true; }
    bool is_drained();
    std::optional<Taken> take();
    bool has_ended();
    /// Whether it is reading a pipe or the like, which may keep it waiting.
    bool is_at_stream();
    std::string save();
    const std::vector<runtime::FileStatus>& files() const { return statuses_; }
    void report(Summary& summary) const;

private:
    struct Planned {
        std::string path;
        std::string name;
        Bookmark from;
    };

    struct Open {
        std::unique_ptr<runtime::File> file;
        const Planned* plan = nullptr;
        runtime::FileStatus status;
        bool is_stream = false;
        std::optional<Cutter> cutter;
        std::unique_ptr<SerialReader> serial;
        std::uint64_t next_block = 0;
        std::uint64_t next_offset = 0;
        bool is_all_claimed = false;
    };

    /// A piece, or without one the end of a file.
    struct Ready {
        std::shared_ptr<Open> from;
        std::optional<Piece> piece;
    };

    /// The right to read one block.
    struct Claim {
        std::shared_ptr<Open> from;
        std::uint64_t number;
        std::uint64_t offset;
    };

    void resume(const dataflow::SourceSetup& setup, FileProgress saved);
    std::unique_ptr<runtime::File> open(const std::string& path) const;
    std::shared_ptr<Open> open_next();
    Claim claim(std::size_t bytes);
    void deliver(const Claim& claim, Block block);
    void update_readable();
    void pass_ended_files();
    FileProgress::Entry entry_for(const Open& open, std::optional<Bookmark> bookmark) const;

    runtime::FileSystem& file_system_;
    const runtime::Shards& shards_;
    const std::string state_folder_;
    const std::string encoding_;
    const std::shared_ptr<const format::Reader> format_;
    const std::size_t most_block_bytes_;
    std::size_t block_bytes_;  // Under the mutex.
    std::deque<Planned> plan_;
    std::vector<runtime::FileStatus> statuses_;
    std::uint64_t bytes_expected_ = 0;

    std::mutex mutex_;
    std::size_t next_file_ = 0;
    std::shared_ptr<Open> reading_;
    std::size_t blocks_out_ = 0;
    std::deque<Ready> ready_;
    FileProgress progress_;  // Of the files that have ended.
    std::shared_ptr<Open> taking_;
    Bookmark taken_to_;

    std::atomic<bool> is_readable_ = true;
    std::atomic<bool> is_winding_down_ = false;
    std::atomic<std::uint64_t> bytes_read_ = 0;
};

}  // namespace keyline::connector
