#include "connector/file_list.hpp"

#include "base/diagnostic.hpp"
#include "base/names.hpp"
#include "dataflow/snapshot.hpp"
#include "dataflow/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace keyline::connector {
namespace {

std::vector<std::string> files_named(runtime::FileSystem& files, const std::string& address) {
    const auto is_folder = [&](const std::string& path) {
        const auto status = files.status(path);
        return status && status->kind == runtime::FileStatus::Kind::folder;
    };
    if (is_folder(address)) refuse_folder(address);
    if (files.status(address)) return {address};
    std::vector<std::string> paths = is_pattern(address) ? files.match(address) : std::vector<std::string>();
    std::erase_if(paths, is_folder);
    if (!paths.empty()) return paths;
    throw Error(
        render({.place = address,
                .message = is_pattern(address) ? "no file matches this pattern" : "there is no such file",
                .help = "a path in a job file is relative to the job file, and any other to the current folder"}));
}

}  // namespace

/// Each run of digits is given its length in front, without its leading zeros.
std::string natural_order_key(std::string_view name) {
    constexpr std::string_view digits = "0123456789";
    std::string key;
    while (!name.empty()) {
        const std::size_t text = std::min(name.find_first_of(digits), name.size());
        const std::size_t end = std::min(name.find_first_not_of(digits, text), name.size());
        const std::size_t first = std::min(name.find_first_not_of('0', text), end);
        key += name.substr(0, text);
        if (end != text) key += {'0', static_cast<char>(end - first)};
        key += name.substr(first, end - first);
        name.remove_prefix(end);
    }
    return key;
}

void refuse_folder(const std::string& address) {
    throw Error(render({.place = address,
                        .message = "this is a folder",
                        .help = "name its files with a pattern, such as `" +
                                (std::filesystem::path(address) / "*.jsonl").string() + "`"}));
}

std::vector<std::string> list_files(runtime::FileSystem& files, const std::vector<std::string>& addresses) {
    std::set<std::pair<std::string, std::string>> sorted;
    for (const std::string& address : addresses) {
        for (const std::string& path : files_named(files, address)) {
            const std::string normal = std::filesystem::path(path).lexically_normal();
            sorted.emplace(natural_order_key(normal), path);
        }
    }
    std::set<std::string> seen;
    std::vector<std::string> paths;
    for (const auto& [key, path] : sorted) {
        if (seen.insert(settled_path(path, "/")).second) paths.push_back(path);
    }
    return paths;
}

std::string settled_path(const std::string& path, const std::string& state_folder) {
    if (path == standard_stream) return path;
    const auto whole = [](const std::string& part) { return std::filesystem::absolute(part).lexically_normal(); };
    return whole(path).lexically_relative(whole(state_folder));
}

std::string settled_addresses(const std::vector<std::string>& addresses, const std::string& state_folder) {
    std::string all;
    for (const std::string& address : addresses) all += (all.empty() ? "" : ", ") + settled_path(address, state_folder);
    return all;
}

void check_same_addresses(const dataflow::SourceSetup& setup, const std::string& now, const std::string& saved) {
    if (now == saved) return;
    dataflow::refuse_to_resume(
        setup.state_folder, setup.name,
        fmt::format("source \"{}\" now reads {}, but was reading {} (as seen from the state folder)", setup.name, now,
                    saved),
        "change the path back");
}

}  // namespace keyline::connector
