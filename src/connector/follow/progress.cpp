#include "connector/follow/progress.hpp"

#include "connector/file_list.hpp"

#include <filesystem>

namespace keyline::connector::follow {

std::string Progress::encode(const std::string& state_folder) const {
    Array<char> out;
    stored::write_text(out, addresses);
    stored::write_count(out, folder_inode);
    for (const Entry& entry : entries) {
        const Position& at = entry.at;
        stored::write_text(out, settled_path(entry.path, state_folder));
        stored::write_text(out, entry.origin == entry.path ? "" : settled_path(entry.origin, state_folder));
        stored::write_count(out, entry.inode);
        stored::write_fixed(out, entry.born);
        stored::write_fixed(out, entry.kind);
        stored::write_count(out, at.seen.length);
        stored::write_text(out, at.seen.opening);
        stored::write_fixed(out, at.seen.head_hash);
        stored::write_fixed(out, at.seen.tail_hash);
        stored::write_count(out, at.bookmark.offset);
        stored::write_count(out, at.bookmark.line);
        stored::write_text(out, at.bookmark.framer);
        stored::write_count(out, at.size);
        stored::write_count(out, at.is_finished ? 1 : 0);
    }
    return std::string(stored::view(out));
}

Progress Progress::decode(std::string_view bytes, const std::string& state_folder) {
    const auto whole = [&](std::string_view path) -> std::string {
        return (std::filesystem::path(state_folder) / path).lexically_normal();
    };
    Progress progress{std::string(stored::read_text(bytes)), stored::read_count(bytes)};
    while (!bytes.empty()) {
        Entry& entry = progress.entries.emplace_back();
        Position& at = entry.at;
        entry.path = whole(stored::read_text(bytes));
        const std::string_view origin = stored::read_text(bytes);
        entry.origin = origin.empty() ? entry.path : whole(origin);
        entry.inode = stored::read_count(bytes);
        entry.born = stored::read_fixed<std::int64_t>(bytes);
        entry.kind = stored::read_fixed<Entry::Kind>(bytes);
        at.seen.length = stored::read_count(bytes);
        at.seen.opening = stored::read_text(bytes);
        at.seen.head_hash = stored::read_fixed<std::uint64_t>(bytes);
        at.seen.tail_hash = stored::read_fixed<std::uint64_t>(bytes);
        at.bookmark.offset = stored::read_count(bytes);
        at.bookmark.line = stored::read_count(bytes);
        at.bookmark.framer = stored::read_text(bytes);
        at.size = stored::read_count(bytes);
        at.is_finished = stored::read_count(bytes) != 0;
    }
    return progress;
}

}  // namespace keyline::connector::follow
