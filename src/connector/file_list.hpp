#pragma once

#include "runtime/file_system.hpp"

#include <string_view>

namespace keyline::dataflow {
struct SourceSetup;
}  // namespace keyline::dataflow

namespace keyline::connector {

inline constexpr std::string_view standard_stream = "-";

inline bool is_pattern(std::string_view address) { return address.find_first_of("*?[{") != std::string_view::npos; }

/// Sorts names in natural order.
std::string natural_order_key(std::string_view name);

/// Throws `Error`.
[[noreturn]] void refuse_folder(const std::string& address);

/// The files that paths and patterns name, each once, in natural order: `part-2` before `part-10`.
/// Throws `Error` if one names none.
std::vector<std::string> list_files(runtime::FileSystem& files, const std::vector<std::string>& addresses);

/// A path as checkpoints know it: relative to the state folder, so that it does not depend on where the job is started,
/// and the two may move together.
std::string settled_path(const std::string& path, const std::string& state_folder);

std::string settled_addresses(const std::vector<std::string>& addresses, const std::string& state_folder);
/// Refuses to resume unless two such texts are equal.
void check_same_addresses(const dataflow::SourceSetup& setup, const std::string& now, const std::string& saved);

}  // namespace keyline::connector
