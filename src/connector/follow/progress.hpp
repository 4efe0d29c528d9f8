#pragma once

#include "connector/cutter.hpp"
#include "connector/follow/fingerprint.hpp"

namespace keyline::connector::follow {

/// How far a file has been read.
struct Position {
    /// Of what has been read, with the start of a record whose end has not come. It is taken before the first read, and
    /// so may reach further.
    Fingerprint seen;
    Bookmark bookmark;
    /// The file's size as it is stored, when all of it had become records. Otherwise less.
    std::uint64_t size = 0;
    /// All of it has, and no more is expected. So nothing is lost if the file goes.
    bool is_finished = false;
};

/// One run of records, and the file that holds it now.
struct Entry {
    enum class Kind : std::uint8_t {
        original,
        copy,     // The file that was written to is gone, so this one does not grow.
        ignored,  // It is known only so that it is not taken for new.
    };

    std::string path;
    /// The name under which it was written.
    std::string origin;
    std::uint64_t inode = 0;
    std::int64_t born = 0;
    Kind kind = Kind::original;
    Position at;
};

/// What a checkpoint holds of a source that follows files. It has entries only for files that still exist.
struct Progress {
    /// Paths are whole here, and stored as seen from the state folder.
    std::string encode(const std::string& state_folder) const;
    static Progress decode(std::string_view bytes, const std::string& state_folder);

    /// The paths and patterns that the source was given.
    std::string addresses;
    /// If the state folder has another, it has been copied, and the files probably with it.
    std::uint64_t folder_inode = 0;
    /// In the order of reading.
    std::vector<Entry> entries;
};

}  // namespace keyline::connector::follow
