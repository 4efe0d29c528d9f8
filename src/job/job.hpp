#pragma once

#include "job/captions.hpp"

#include <keyline/detail/graph.hpp>
#include <keyline/running.hpp>

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace keyline::job {

struct StandIns;

/// Addresses to use in place of the job file's, relative to the current folder. A sink has one.
struct Addresses {
    using ByName = std::map<std::string, std::vector<std::string>>;

    ByName sources;
    ByName sinks;
    /// If set, these take the place of all connectors.
    StandIns* stand_ins = nullptr;
};

struct StreamType {
    std::string name;
    std::string type;
};

struct LiveTables;

/// A job file that has been read, checked and turned into a graph. No data has been opened.
class Job {
public:
    /// Throws `Error`, which shows the place in the file and the remedy.
    Job(const std::string& path, const Addresses& addresses);

    /// It keeps alive all that it needs of the job.
    std::shared_ptr<const detail::Graph> graph() const;
    /// The options, with those that the job file sets, and the state folder that an endless job always has.
    RunOptions complete(RunOptions options) const;
    const std::vector<std::string>& sink_addresses() const;
    /// Whether a run can be given what an earlier one read after its last checkpoint.
    bool can_read_again() const;

    const YamlNode& root() const;
    /// Throws `Error` if it calls C++ functions that this program lacks. It can then be checked, but not run.
    void require_functions() const;

    std::vector<StreamType> stream_types() const;
    Captions captions() const;
    const std::vector<std::string>& warnings() const;

    /// It lasts as long as the job.
    LiveTables live_tables() const;

    /// The name of the job or of a step, concealed only if part of it came from the environment.
    std::string shown_name(const std::string& name) const;
    /// The message with `${VAR}` wherever it has a value that the job took from the environment.
    std::string conceal(std::string_view message) const;

private:
    struct Parts;
    std::shared_ptr<const Parts> parts_;
};

}  // namespace keyline::job
