#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

/// Files that are read while they grow and are rotated.
namespace keyline::connector::follow {

/// A path whose file another's name suggests that it is a rotation or a copy of.
struct Namesake {
    enum class Link : std::uint8_t {
        suffix,  // app.log.1, app.log-20260301.gz
        infix,   // app.1.log, app-2026-03-01.log
        loose,   // app.log.old
    };

    std::string path;
    Link link;
};

/// The shortest comes first.
std::vector<Namesake> namesakes_of(std::string_view path);

bool is_compressed(std::string_view path);
/// In a way that cannot be read.
bool is_foreign_archive(std::string_view path);

/// As app-2026-03-01.log is for app.log.
bool is_infixed(std::string_view path, std::string_view origin);

/// Sorts the rotations of a file from old to new: by when they were last written, and then by name.
using Age = std::tuple<std::int64_t, int, std::string>;
Age age_of(std::string_view path, std::int64_t modified);

/// Absolute, and with the folder's links resolved.
std::string whole_path(const std::string& path);
/// For messages.
std::string shown_path(const std::string& whole);

/// Whether a path or a pattern would name the file if it existed.
bool would_match(const std::string& address, const std::string& path);

}  // namespace keyline::connector::follow
