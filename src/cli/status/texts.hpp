#pragma once

#include "cli/status/watch.hpp"

/// What the status server answers with.
namespace keyline::cli {

/// In Prometheus's text format.
std::string metrics_text(const JobStatus& status);

std::string status_json(const JobStatus& status);
std::string health_json(const JobStatus& status);
std::string tables_json(const job::LiveTables& live);

struct StatusPage {
    std::string html;
    /// Its Content-Security-Policy, as a line of a response's head.
    std::string policy;
};

/// It is the same for every job, and has no data.
const StatusPage& status_page();

}  // namespace keyline::cli
