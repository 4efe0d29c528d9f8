#include "runtime/allowance.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace keyline::runtime {
namespace {

namespace fs = std::filesystem;

constinit std::atomic<unsigned> claimed_shards = 0;
constinit std::atomic<std::size_t> claimed_bytes = 0;

/// The folders of the process's groups and of all above them, for the unified hierarchy and for a controller's own.
std::vector<fs::path> control_groups(const std::string& controller) {
    std::vector<fs::path> folders;
    std::ifstream groups("/proc/self/cgroup");
    for (std::string id, controllers, path;
         std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
        if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
            continue;
        folders.push_back(fs::path("/sys/fs/cgroup") / controllers);
        for (const fs::path& part : fs::path(path).relative_path()) folders.push_back(folders.back() / part);
    }
    return folders;
}

/// The file's numbers. Where there is no limit they are negative, huge or missing.
std::vector<std::int64_t> numbers_in(const fs::path& path) {
    std::ifstream file(path);
    std::vector<std::int64_t> numbers;
    for (std::int64_t number = 0; file >> number;) numbers.push_back(number);
    return numbers;
}

}  // namespace

unsigned allowed_cores() {
    cpu_set_t set;
    std::int64_t cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN);
    for (const fs::path& group : control_groups("cpu")) {
        std::vector<std::int64_t> share = numbers_in(group / "cpu.max");
        for (const char* file : {"cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
            for (const std::int64_t number : numbers_in(group / file)) share.push_back(number);
        }
        if (share.size() == 2 && share[0] > 0 && share[1] > 0) cores = std::min(cores, (share[0] - 1) / share[1] + 1);
    }
    return static_cast<unsigned>(std::max<std::int64_t>(cores, 1));
}

std::size_t allowed_memory() {
    std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    for (const fs::path& group : control_groups("memory")) {
        for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
            for (const std::int64_t limit : numbers_in(group / file)) bytes = std::min(bytes, limit);
        }
    }
    return static_cast<std::size_t>(bytes);
}

Claim::Claim(unsigned shards, std::size_t bytes) : shards_(shards), bytes_(bytes) {
    claimed_shards += shards;
    claimed_bytes += bytes;
}

Claim::~Claim() {
    claimed_shards -= shards_;
    claimed_bytes -= bytes_;
}

unsigned Claim::all_shards() { return claimed_shards; }
std::size_t Claim::all_bytes() { return claimed_bytes; }

}  // namespace keyline::runtime
