#pragma once

namespace keyline::detail {

[[noreturn]] void check_failed(const char* condition, const char* file, int line) noexcept;

}  // namespace keyline::detail

/// Ends the process on a bug in keyline. It is always on, so it belongs per batch; use `assert` per record.
#define KEYLINE_CHECK(condition) \
    ((condition) ? void() : ::keyline::detail::check_failed(#condition, __FILE__, __LINE__))
