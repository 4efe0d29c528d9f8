#include "dataflow/run/overwriting.hpp"

#include <algorithm>
#include <filesystem>

namespace keyline::dataflow {

void refuse_to_write_input(const std::string& path) {
    throw Error(render({.place = path,
                        .message = "the job reads this file, and so may not write it",
                        .help = "write to another path, which no source's pattern matches"}));
}

void refuse_overwriting(runtime::FileSystem& files, const Feed& feed, std::span<const std::unique_ptr<Sink>> sinks) {
    // Birth times are left out, since an overlay file system gives a new one to a file that is first written.
    const auto share_inode = [](const runtime::FileStatus& one, const runtime::FileStatus& other) {
        return one.device == other.device && one.inode == other.inode;
    };
    std::vector<runtime::FileStatus> inputs;
    for (std::size_t source = 0; source < feed.source_count(); ++source) {
        std::ranges::copy(feed.source(source).files(), std::back_inserter(inputs));
    }
    std::vector<std::pair<runtime::FileStatus, std::filesystem::path>> outputs;
    for (const auto& sink : sinks) {
        for (const std::string& path : sink->paths()) {
            const std::optional<runtime::FileStatus> file = files.status(path);
            if (file && std::ranges::any_of(inputs, [&](const auto& input) { return share_inode(input, *file); })) {
                refuse_to_write_input(path);
            }
            const std::optional<runtime::FileStatus> folder = files.status(runtime::folder_of(path));
            if (!folder) continue;
            const std::filesystem::path name = std::filesystem::path(path).filename();
            if (std::ranges::any_of(outputs, [&](const auto& other) {
                    return share_inode(other.first, *folder) && other.second == name;
                })) {
                throw Error(render({.place = path,
                                    .message = "the job would write this file twice",
                                    .help = "give each sink, and the rejects, a path of its own"}));
            }
            outputs.emplace_back(*folder, name);
        }
    }
}

}  // namespace keyline::dataflow
