#include <keyline/detail/check.hpp>

#include <cstdio>
#include <cstdlib>

namespace keyline::detail {

void check_failed(const char* condition, const char* file, int line) noexcept {
    std::fprintf(stderr, "keyline: internal error at %s:%d: %s\n", file, line, condition);
    std::abort();
}

}  // namespace keyline::detail
