#pragma once

#include "connector/follow/names.hpp"
#include "runtime/file_system.hpp"

#include <map>
#include <set>

namespace keyline::connector::follow {

/// A file under one of its names.
struct Sighting {
    enum class Role : std::uint8_t {
        named,    // An address names it.
        rotated,  // It is named as a rotation of such a file is.
        other,
    };

    runtime::FileStatus status;
    Role role = Role::other;
    /// The path that it is a rotation of, or else its own.
    std::string origin;
};

/// The files in and beside what a source's addresses name, at one time. Paths are whole.
struct Survey {
    /// The paths that name another file in the other survey, or none, and all that those may be rotations of.
    std::set<std::string> moved_in(const Survey& other) const;

    std::map<std::string, Sighting> files;
    /// Those in which a name that matters may come or go.
    std::set<std::string> folders;
    /// The addresses that name no file.
    std::vector<std::string> vacant;
};

/// What a survey is to cover beyond the addresses.
struct Scope {
    std::set<std::string> paths;
    /// Paths whose rotations matter.
    std::set<std::string> origins;
    /// Folders in which every file does.
    std::set<std::string> folders;
    /// Paths that are passed over.
    std::set<std::string> outputs;
};

/// It blocks. Throws `Error` if a folder cannot be listed.
Survey survey(runtime::FileSystem& files, const std::vector<std::string>& addresses, const Scope& scope);

}  // namespace keyline::connector::follow
