#include "connector/file_progress.hpp"

namespace keyline::connector {

std::string FileProgress::encode() const {
    Array<char> out;
    stored::write_text(out, addresses);
    stored::write_text(out, rest);
    for (const Entry& entry : entries) {
        stored::write_text(out, entry.path);
        entry.mark.write(out);
        stored::write_count(out, entry.bookmark ? 1 : 0);
        if (!entry.bookmark) continue;
        stored::write_count(out, entry.bookmark->offset);
        stored::write_count(out, entry.bookmark->line);
        stored::write_text(out, entry.bookmark->framer);
    }
    return std::string(stored::view(out));
}

FileProgress FileProgress::decode(std::string_view bytes) {
    FileProgress progress;
    progress.addresses = stored::read_text(bytes);
    progress.rest = stored::read_text(bytes);
    while (!bytes.empty()) {
        Entry& entry = progress.entries.emplace_back();
        entry.path = stored::read_text(bytes);
        entry.mark = FileMark::read(bytes);
        if (stored::read_count(bytes) == 0) continue;
        Bookmark& bookmark = entry.bookmark.emplace();
        bookmark.offset = stored::read_count(bytes);
        bookmark.line = stored::read_count(bytes);
        bookmark.framer = stored::read_text(bytes);
    }
    return progress;
}

}  // namespace keyline::connector
