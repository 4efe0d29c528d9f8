#include "checkpoint/state_folder.hpp"

#include "base/diagnostic.hpp"
#include "state/key_group.hpp"

#include <algorithm>

namespace keyline::checkpoint {
namespace {

using runtime::Access;
using runtime::File;

constexpr const char* manifest_name = "manifest";
constexpr const char* next_manifest_name = "manifest.next";
constexpr const char* prepared_name = "manifest.prepared";
constexpr std::string_view store_prefix = "store-";

/// Hashing all of a large state would make checkpoints and restarts slow.
constexpr std::uint64_t largest_hashed = 32 << 20;
constexpr std::uint64_t most_checked_at_start = 256 << 20;

std::uint64_t hash_file(const File& file, std::uint64_t size) {
    constexpr std::uint64_t piece = 256 << 10;
    Array<char> hashes;
    for (std::uint64_t offset = 0; offset < size; offset += piece) {
        stored::write_fixed(hashes, state::hash_bytes(file.read_now(offset, std::min(piece, size - offset))));
    }
    return state::hash_bytes(stored::view(hashes));
}

std::optional<Manifest> read_named(runtime::FileSystem& files, const std::string& folder, const char* name) {
    const std::string path = folder + "/" + name;
    if (!files.status(path)) return std::nullopt;
    const File file(files, path, Access::read);
    try {
        return Manifest::decode(file.read_now(0, file.status().size));
    } catch (const Error& error) {
        throw Error(folder + ": " + error.what());
    }
}

}  // namespace

std::string store_folder_in(const std::string& folder, std::uint64_t epoch) {
    return folder + "/" + std::string(store_prefix) + std::to_string(epoch);
}

std::optional<Manifest> read_manifest(runtime::FileSystem& files, const std::string& folder) {
    return read_named(files, folder, manifest_name);
}

StateFolder::StateFolder(runtime::FileSystem& files, std::string folder) : files_(files), folder_(std::move(folder)) {
    while (folder_.size() > 1 && folder_.back() == '/') folder_.pop_back();
    const std::optional<runtime::FileStatus> status = files_.status(folder_);
    if (!status) return;
    if (status->kind != runtime::FileStatus::Kind::folder)
        throw Error(folder_ + ": this is a file, and state needs a folder");
    lock();
    if (std::optional<Manifest> manifest = read_manifest(files_, folder_)) {
        committed_ = std::move(*manifest);
        last_ = committed_.snapshot;
        check_store(committed_);
        // A run that was killed may have left its last rename unsynced, and this one is about to act on it.
        files_.sync_folder(folder_);
        if (std::optional<Manifest> prepared = read_named(files_, folder_, prepared_name)) {
            next_ = std::move(*prepared);
            found_prepared_ = next_.snapshot;
        }
        return;
    }
    for (const std::string& name : files_.list(folder_)) {
        if (name.starts_with(store_prefix)) throw Error(folder_ + ": " + Damaged("its manifest is gone").what());
        if (name == next_manifest_name || name == "lost+found") continue;
        throw Error(render({.place = folder_,
                            .message = "this is no state folder, and it holds " + name,
                            .help = "name a folder that is empty or new"}));
    }
}

void StateFolder::lock() {
    lock_.emplace(files_, folder_, Access::read);
    if (lock_->try_lock()) return;
    throw Error(render({.place = folder_,
                        .message = "the state folder is locked: another process or job is using it",
                        .help = "stop that one first, or use another folder"}));
}

void StateFolder::check_store(const Manifest& manifest) const {
    std::vector<StoreFile> listed = manifest.files;
    std::ranges::sort(listed, {}, &StoreFile::size);
    std::uint64_t checked = 0;
    for (const StoreFile& expected : listed) {
        const std::string path = store_folder(manifest.snapshot.store_epoch) + "/" + expected.name;
        const auto refuse = [&](const char* how) { throw Error(folder_ + ": " + Damaged(path + how).what()); };
        const std::optional<runtime::FileStatus> status = files_.status(path);
        if (!status) refuse(" is gone");
        if (status->size != expected.size) refuse(" has the wrong size");
        checked += expected.size;
        if (!expected.hash || checked > most_checked_at_start) continue;
        if (hash_file({files_, path, Access::read}, expected.size) != expected.hash) refuse(" fails its checksum");
    }
}

void StateFolder::begin() {
    if (!last_) files_.make_folder(folder_);
    if (!lock_) {
        lock();
        if (read_manifest(files_, folder_)) throw Error(folder_ + ": another process has just made this state folder");
    }
    for (const std::string& name : files_.list(folder_)) {
        const std::string path = folder_ + "/" + name;
        const bool is_stale = name.starts_with(store_prefix) && path != store_folder(committed_.snapshot.store_epoch);
        if (is_stale || name == prepared_name || path == working_folder()) files_.remove(path);
    }
    found_prepared_.reset();
}

std::vector<StoreFile> StateFolder::describe_store(std::uint64_t epoch) const {
    std::vector<StoreFile> described;
    for (const std::string& name : files_.list(store_folder(epoch))) {
        const auto known = std::ranges::find(committed_.files, name, &StoreFile::name);
        if (known != committed_.files.end() && name.ends_with(".sst")) {  // These never change.
            described.push_back(*known);
            continue;
        }
        const File file(files_, store_folder(epoch) + "/" + name, Access::read);
        described.push_back({name, file.status().size});
        if (described.back().size <= largest_hashed) described.back().hash = hash_file(file, described.back().size);
    }
    return described;
}

void StateFolder::write_next(const dataflow::Snapshot& snapshot) {
    const bool has_new_store = snapshot.store_epoch != committed_.snapshot.store_epoch;
    next_ = {snapshot, has_new_store ? describe_store(snapshot.store_epoch) : committed_.files};
    if (has_new_store) files_.sync_folder(folder_);

    const File file(files_, folder_ + "/" + next_manifest_name, Access::write_private);
    file.truncate(0);
    file.write_now(next_.encode(), 0);
    file.sync();
}

void StateFolder::install(const char* name) {
    files_.rename(folder_ + "/" + name, folder_ + "/" + manifest_name);
    // The rename is the commit, and it survives a power cut only once the folder is synced.
    files_.sync_folder(folder_);

    const std::uint64_t old_store = std::exchange(committed_, std::move(next_)).snapshot.store_epoch;
    if (old_store != 0 && old_store != committed_.snapshot.store_epoch) files_.remove(store_folder(old_store));
}

void StateFolder::commit(const dataflow::Snapshot& snapshot) {
    write_next(snapshot);
    install(next_manifest_name);
}

void StateFolder::prepare(const dataflow::Snapshot& snapshot) {
    write_next(snapshot);
    files_.rename(folder_ + "/" + next_manifest_name, folder_ + "/" + prepared_name);
    files_.sync_folder(folder_);
}

void StateFolder::confirm() {
    if (found_prepared_) {
        check_store(next_);
        last_ = std::exchange(found_prepared_, {});
    }
    install(prepared_name);
}

}  // namespace keyline::checkpoint
