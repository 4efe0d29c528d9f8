#pragma once

#include "cli/generate/cpp_code.hpp"

/// The texts of the Meson project that `generate` writes.
namespace keyline::cli::project {

/// On the first line of each file that is overwritten.
inline constexpr std::string_view mark = "Written by `keyline generate`, which overwrites it.";

// The user's, once they are there.
std::string meson_build();
std::string bodies(const CppCode& code);
std::string empty_body(const CppCode::Function& function);

// Those in `generated/`. `library` is the runner library's pkg-config file, or empty.
std::string header(const CppCode& code);
std::string runner_main(const CppCode& code, const std::string& library);
std::string inner_meson_build(const std::string& library);

}  // namespace keyline::cli::project
