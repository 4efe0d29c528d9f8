#include "runtime/simulated_disk.hpp"

#include "runtime/descriptor.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <utility>

namespace keyline::runtime {

void SimulatedDisk::fail_after(std::uint64_t calls, Fault fault) {
    failing_call_ = calls_ + calls;
    fault_ = fault;
    has_failed_ = false;
}

void SimulatedDisk::repair() {
    failing_call_.reset();
    has_failed_ = false;
}

std::int64_t SimulatedDisk::fault(bool writes) {
    const std::uint64_t call = calls_++;
    if (!failing_call_ || call < *failing_call_) return 0;
    if ((fault_ == Fault::once && call != *failing_call_) || (fault_ == Fault::full && !writes)) return 0;
    has_failed_ = true;
    return fault_ == Fault::full ? -ENOSPC : -EIO;
}

void SimulatedDisk::throw_fault(bool writes, const std::string& action) {
    if (const std::int64_t result = fault(writes); result != 0) throw_system_error(action, static_cast<int>(-result));
}

bool SimulatedDisk::apply(const NameChange& change, Names& names) {
    if (!change.from.empty()) {
        const auto found = names.find(change.from);
        if (found == names.end() || found->second != change.node) return false;
        names.erase(found);
    }
    if (!change.to.empty()) names[change.to] = change.node;
    return true;
}

void SimulatedDisk::change_name(NameChange change) {
    apply(change, names_);
    unsynced_.push_back(std::move(change));
}

void SimulatedDisk::forget_unsynced(std::mt19937_64& random, std::size_t least_piece) {
    const std::uint64_t kept_of_three = random() % 4;
    for (const NameChange& change : std::exchange(unsynced_, {})) {
        if (random() % 3 >= kept_of_three || !apply(change, durable_)) ++mishaps_.lost_names;
    }
    names_.clear();
    for (const auto& [path, node] : durable_) {
        if (const std::string folder = folder_of(path); folder != "." && !names_.contains(folder)) continue;
        if (node->bytes != node->synced) tear(*node, random, least_piece);
        names_.emplace(path, node);
    }
    durable_ = names_;
}

/// The file's length and each of its pieces reach the disk on their own. What was never written reads as zeros.
void SimulatedDisk::tear(Node& file, std::mt19937_64& random, std::size_t least_piece) {
    std::string left = file.synced;
    if (random() % 4 != 0) {
        const auto [least, most] = std::minmax({left.size(), file.bytes.size()});
        left.resize(random() % 2 == 0 ? file.bytes.size() : least + random() % (most - least + 1));
        const std::size_t end = std::min(left.size(), file.bytes.size());
        const std::size_t piece = std::max(least_piece, std::size_t{1} << random() % 13);
        const std::uint64_t kept_of_two = random() % 3;
        for (std::size_t at = 0; at < end; at += piece) {
            if (random() % 2 < kept_of_two) file.bytes.copy(&left[at], std::min(piece, end - at), at);
        }
    }
    if (left != file.bytes) ++(left == file.synced ? mishaps_.lost_files : mishaps_.torn_files);
    file.synced = file.bytes = std::move(left);
}

void SimulatedDisk::put(const std::string& path, std::string bytes) {
    std::shared_ptr<Node>& node = names_[path];
    if (!node) node = make(FileStatus::Kind::file);
    node->synced = node->bytes = std::move(bytes);
    durable_[path] = node;
}

std::optional<std::string> SimulatedDisk::contents(const std::string& path) const {
    return names_.contains(path) ? std::optional(names_.at(path)->bytes) : std::nullopt;
}

int SimulatedDisk::open(const std::string& path, Access access) {
    const std::string action = (access == Access::read ? "read " : "write ") + path;
    throw_fault(access != Access::read && !names_.contains(path), action);
    if (!names_.contains(path)) {
        if (access == Access::read || !names_.contains(folder_of(path))) throw_system_error(action, ENOENT);
        change_name({"", path, make(FileStatus::Kind::file)});
    }
    open_.emplace(++descriptors_, names_.at(path));
    return descriptors_;
}

int SimulatedDisk::duplicate(int) { throw Error("a simulated job has no standard streams; use a file"); }

void SimulatedDisk::close(int descriptor) noexcept {
    const std::shared_ptr<Node> node = open_.extract(descriptor).mapped();
    if (node->locked_by == descriptor) node->locked_by = -1;
}

std::int64_t SimulatedDisk::transfer(const Transfer& transfer) {
    if (const std::int64_t result = fault(transfer.kind == Transfer::Kind::write); result != 0) return result;
    std::string& bytes = open_.at(transfer.descriptor)->bytes;
    // Only an empty file is read as a stream.
    const auto offset = transfer.offset == Transfer::stream ? bytes.size() : static_cast<std::size_t>(transfer.offset);
    const bool reads = transfer.kind == Transfer::Kind::read;
    std::size_t size = reads ? std::min(transfer.size, bytes.size() - std::min(offset, bytes.size())) : transfer.size;
    if (size > 1 && shortness_() % 4 == 0) {
        size = 1 + shortness_() % (size - 1);
        ++(reads ? mishaps_.short_reads : mishaps_.short_writes);
    }
    if (reads) return static_cast<std::int64_t>(bytes.copy(transfer.data, size, std::min(offset, bytes.size())));
    bytes.resize(std::max(bytes.size(), offset + size));
    bytes.replace(offset, size, transfer.data, size);
    return static_cast<std::int64_t>(size);
}

std::int64_t SimulatedDisk::truncate(int descriptor, std::uint64_t size) {
    const std::int64_t result = fault(false);
    if (result == 0) open_.at(descriptor)->bytes.resize(size);
    return result;
}

std::int64_t SimulatedDisk::sync(int descriptor) {
    const std::int64_t result = fault(true);
    if (result == 0) open_.at(descriptor)->synced = open_.at(descriptor)->bytes;
    return result;
}

FileStatus SimulatedDisk::status(int descriptor) { return open_.at(descriptor)->status(); }

bool SimulatedDisk::try_lock(int descriptor) {
    int& holder = open_.at(descriptor)->locked_by;
    if (holder < 0) holder = descriptor;
    return holder == descriptor;
}

std::optional<FileStatus> SimulatedDisk::status(const std::string& path) {
    return names_.contains(path) ? std::optional(names_.at(path)->status()) : std::nullopt;
}

std::vector<std::string> SimulatedDisk::match(const std::string& pattern) {
    std::vector<std::string> paths;
    for (const auto& [path, node] : names_) {
        if (fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0) paths.push_back(path);
    }
    return paths;
}

std::vector<std::string> SimulatedDisk::list(const std::string& folder) {
    throw_fault(false, "list " + folder);
    std::vector<std::string> found;
    for (const auto& [path, node] : names_) {
        if (path != "." && folder_of(path) == folder) found.push_back(std::filesystem::path(path).filename());
    }
    return found;
}

void SimulatedDisk::make_folder(const std::string& path) {
    const std::string above = folder_of(path);
    if (folder_of(above) != above) make_folder(above);
    throw_fault(true, "make the folder " + path);
    if (!names_.contains(path)) change_name({"", path, make(FileStatus::Kind::folder)});
    sync_folder(above);
}

void SimulatedDisk::rename(const std::string& from, const std::string& to) {
    throw_fault(false, "rename " + from + " to " + to);
    change_name({from, to, names_.at(from)});
}

void SimulatedDisk::remove(const std::string& path) {
    throw_fault(false, "remove " + path);
    for (const auto& [name, node] : Names(names_)) {
        if (name == path || name.starts_with(path + "/")) change_name({name, "", node});
    }
}

void SimulatedDisk::sync_folder(const std::string& path) {
    throw_fault(true, "sync the folder " + path);
    std::erase_if(unsynced_, [&](const NameChange& change) {
        if (folder_of(change.to.empty() ? change.from : change.to) != path) return false;
        apply(change, durable_);
        return true;
    });
}

}  // namespace keyline::runtime
