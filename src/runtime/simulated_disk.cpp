#include "runtime/simulated_disk.hpp"

#include "runtime/descriptor.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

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

void SimulatedDisk::forget_unsynced(std::mt19937_64& random) {
    Names all = names_;
    all.insert(durable_.begin(), durable_.end());
    Names left;
    // A rename is atomic, so the names of one folder go back together.
    std::map<std::string, bool> goes_back;
    for (const auto& [path, any] : all) {
        const std::string folder = folder_of(path);
        const Names& names = goes_back.try_emplace(folder, random() % 3 != 0).first->second ? durable_ : names_;
        if (names.contains(path) && (folder == "." || left.contains(folder))) left.emplace(path, names.at(path));
    }
    for (const auto& [path, node] : left) {
        const bool was_appended = node->bytes.starts_with(node->synced);
        const std::size_t kept = was_appended ? random() % (node->bytes.size() - node->synced.size() + 1) : 0;
        node->synced += random() % 2 == 0 ? node->bytes.substr(was_appended ? node->synced.size() : 0, kept)
                                          : std::string(kept, '\0');
        node->bytes = node->synced;
    }
    durable_ = names_ = left;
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
        names_.emplace(path, make(FileStatus::Kind::file));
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
    if (transfer.kind == Transfer::Kind::read) {
        return static_cast<std::int64_t>(bytes.copy(transfer.data, transfer.size, std::min(offset, bytes.size())));
    }
    bytes.resize(std::max(bytes.size(), offset + transfer.size));
    bytes.replace(offset, transfer.size, transfer.data, transfer.size);
    return static_cast<std::int64_t>(transfer.size);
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
    if (!names_.contains(folder_of(path))) make_folder(folder_of(path));
    throw_fault(true, "make the folder " + path);
    names_.try_emplace(path, make(FileStatus::Kind::folder));
}

void SimulatedDisk::rename(const std::string& from, const std::string& to) {
    throw_fault(false, "rename " + from + " to " + to);
    names_[to] = names_.extract(from).mapped();
}

void SimulatedDisk::remove(const std::string& path) {
    throw_fault(false, "remove " + path);
    std::erase_if(names_, [&](const auto& name) { return name.first == path || name.first.starts_with(path + "/"); });
}

void SimulatedDisk::sync_folder(const std::string& path) {
    throw_fault(true, "sync the folder " + path);
    const auto is_within = [&](const auto& name) { return folder_of(name.first) == path; };
    std::erase_if(durable_, is_within);
    std::ranges::copy_if(names_, std::inserter(durable_, durable_.end()), is_within);
}

}  // namespace keyline::runtime
