#pragma once

#include "cli/command.hpp"
#include "cli/status/watch.hpp"

namespace keyline::cli {

/// What `--listen` starts: a thread that serves a job's status until this is destroyed.
class StatusServer {
public:
    /// Binds at once, and says where. The watch has to outlive it. Throws `Error`.
    StatusServer(const Arguments& arguments, const JobWatch& watch);
    StatusServer(const StatusServer&) = delete;
    StatusServer& operator=(const StatusServer&) = delete;
    ~StatusServer();

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace keyline::cli
