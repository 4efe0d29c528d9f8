#pragma once

#include "runtime/file_system.hpp"

#include <map>
#include <random>

namespace keyline::runtime {

/// Files in memory, which know what a power cut would leave of them. One transfer in four is short. For one thread.
class SimulatedDisk final : public FileSystem {
public:
    enum class Fault : std::uint8_t {
        crash,  // The call fails without effect, and so does every later one.
        full,   // The call fails, and so does every later one that writes.
        once,   // Only this call fails.
    };

    /// How often each of these has happened.
    struct Mishaps {
        std::uint64_t short_reads = 0;
        std::uint64_t short_writes = 0;
        // In power cuts.
        std::uint64_t lost_names = 0;  // Creations, renames and removals.
        std::uint64_t lost_files = 0;  // All changes since the last sync.
        std::uint64_t torn_files = 0;  // Some of them.
    };

    /// Lets this many more calls succeed. `has_failed` then says whether there was another.
    void fail_after(std::uint64_t calls, Fault fault);
    bool has_failed() const { return has_failed_; }
    std::uint64_t calls() const { return calls_; }
    const Mishaps& mishaps() const { return mishaps_; }
    /// Ends any fault.
    void repair();
    /// A power cut. Of what was not synced, any change of a name and any piece of a file may be kept without the
    /// others. A real disk's pieces are whole sectors.
    void forget_unsynced(std::mt19937_64& random, std::size_t least_piece = 1);

    // For tests. These count as no calls, and what they write is durable.
    void put(const std::string& path, std::string bytes);
    std::optional<std::string> contents(const std::string& path) const;

    int open(const std::string& path, Access access) override;
    int duplicate(int standard) override;
    void close(int descriptor) noexcept override;
    std::int64_t transfer(const Transfer& transfer) override;
    std::int64_t truncate(int descriptor, std::uint64_t size) override;
    std::int64_t sync(int descriptor) override;
    FileStatus status(int descriptor) override;
    bool try_lock(int descriptor) override;
    std::optional<FileStatus> status(const std::string& path) override;
    std::vector<std::string> match(const std::string& pattern) override;
    std::vector<std::string> list(const std::string& folder) override;
    void make_folder(const std::string& path) override;
    void rename(const std::string& from, const std::string& to) override;
    void remove(const std::string& path) override;
    void sync_folder(const std::string& path) override;

private:
    struct Node {
        FileStatus status() const { return {kind, bytes.size(), 1, inode}; }

        FileStatus::Kind kind;
        std::uint64_t inode;
        std::string bytes;
        std::string synced;
        int locked_by = -1;
    };
    using Names = std::map<std::string, std::shared_ptr<Node>>;

    /// A creation has no `from`, and a removal no `to`.
    struct NameChange {
        std::string from;
        std::string to;
        std::shared_ptr<Node> node;
    };

    std::shared_ptr<Node> make(FileStatus::Kind kind) { return std::make_shared<Node>(Node{kind, ++inodes_}); }
    /// Does nothing and gives false if the change builds on one that these names lack.
    static bool apply(const NameChange& change, Names& names);
    void change_name(NameChange change);
    void tear(Node& file, std::mt19937_64& random, std::size_t least_piece);
    /// 0, or the `-errno` with which this call fails.
    std::int64_t fault(bool writes);
    void throw_fault(bool writes, const std::string& action);

    std::uint64_t inodes_ = 0;
    Names names_{{".", make(FileStatus::Kind::folder)}};
    Names durable_ = names_;
    std::vector<NameChange> unsynced_;
    std::map<int, std::shared_ptr<Node>> open_;
    int descriptors_ = 2;

    std::uint64_t calls_ = 0;
    std::optional<std::uint64_t> failing_call_;
    Fault fault_ = Fault::once;
    bool has_failed_ = false;
    std::minstd_rand shortness_;
    Mishaps mishaps_;
};

}  // namespace keyline::runtime
