// The job runner with the function of `bench/jobs/sweep/call.yaml`, as `keyline generate` would write it.
#include <keyline/fields.hpp>
#include <keyline/runner.hpp>

#include <cstdint>

namespace keyline::sweep {

struct Pair {
    std::int64_t k;
    std::int64_t v;
};
KEYLINE_FIELDS(Pair, k, v)

}  // namespace keyline::sweep

int main(int count, char** words) {
    using keyline::sweep::Pair;
    const auto triple = +[](Pair pair) { return Pair{pair.k, pair.v * 3}; };
    return keyline::detail::runner_main(count, words, {{"triple", "map({k: int, v: int}) -> {k: int, v: int}", triple}},
                                        "");
}
