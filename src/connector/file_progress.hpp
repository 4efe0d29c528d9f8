#pragma once

#include "connector/cutter.hpp"
#include "connector/file_mark.hpp"

namespace keyline::connector {

/// What a checkpoint holds of a source's files. Paths are as `settled_path` gives them.
struct FileProgress {
    struct Entry {
        std::string path;
        FileMark mark;
        /// Unset if it has been read to its end.
        std::optional<Bookmark> bookmark;
    };

    std::string encode() const;
    static FileProgress decode(std::string_view bytes);

    /// The paths and patterns that the source was given.
    std::string addresses;
    std::vector<Entry> entries;
    /// What had been read from a stream, of a record that had not ended.
    std::string rest;
};

}  // namespace keyline::connector
