#pragma once

#include "runtime/file_system.hpp"

#include <string_view>

namespace keyline::connector {

inline constexpr std::string_view standard_stream = "-";

/// The files that paths and patterns name, each once, in natural order: `part-2` before `part-10`.
/// Throws `Error` if one names none.
std::vector<std::string> list_files(runtime::FileSystem& files, const std::vector<std::string>& addresses);

/// A path as checkpoints know it: relative to the state folder, so that it does not depend on where the job is started,
/// and the two may move together.
std::string settled_path(const std::string& path, const std::string& state_folder);

}  // namespace keyline::connector
