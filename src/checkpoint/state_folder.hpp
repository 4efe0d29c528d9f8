#pragma once

#include "checkpoint/manifest.hpp"
#include "runtime/file.hpp"

namespace keyline::checkpoint {

/// Reads the last checkpoint's manifest, if there is one. Throws `Error` if it is damaged or in a newer format.
std::optional<Manifest> read_manifest(runtime::FileSystem& files, const std::string& folder);

std::string store_folder_in(const std::string& folder, std::uint64_t epoch);

/// A job's state folder, locked for as long as this lives.
class StateFolder final : public dataflow::SnapshotStore {
public:
    /// Changes nothing. Throws `Error` if the folder is in use, damaged, in a newer format, or holds something else.
    StateFolder(runtime::FileSystem& files, std::string folder);

    const std::string& name() const override { return folder_; }
    const std::optional<dataflow::Snapshot>& last() const override { return last_; }
    const std::optional<dataflow::Snapshot>& prepared() const override { return found_prepared_; }
    std::string working_folder() const override { return folder_ + "/work"; }
    std::string store_folder(std::uint64_t epoch) const override { return store_folder_in(folder_, epoch); }

    void begin() override;
    void commit(const dataflow::Snapshot& snapshot) override;
    void prepare(const dataflow::Snapshot& snapshot) override;
    void confirm() override;

private:
    void lock();
    void check_store(const Manifest& manifest) const;
    /// Writes the next manifest under its temporary name.
    void write_next(const dataflow::Snapshot& snapshot);
    void install(const char* name);
    std::vector<StoreFile> describe_store(std::uint64_t epoch) const;

    runtime::FileSystem& files_;
    std::string folder_;
    std::optional<runtime::File> lock_;
    std::optional<dataflow::Snapshot> last_;
    std::optional<dataflow::Snapshot> found_prepared_;
    Manifest committed_;
    Manifest next_;
};

}  // namespace keyline::checkpoint
