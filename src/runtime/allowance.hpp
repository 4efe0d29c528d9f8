#pragma once

#include <cstddef>

/// What the process may use, by its affinity and the limits of its control groups.
namespace keyline::runtime {

unsigned allowed_cores();
std::size_t allowed_memory();

/// What one job has of the process's cores and memory, for as long as this lives. Any thread may call it.
class Claim {
public:
    Claim(unsigned shards, std::size_t bytes);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    // Of all jobs together.
    static unsigned all_shards();
    static std::size_t all_bytes();

private:
    unsigned shards_;
    std::size_t bytes_;
};

}  // namespace keyline::runtime
