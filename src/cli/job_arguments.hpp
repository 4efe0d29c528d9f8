#pragma once

#include "cli/command.hpp"
#include "job/job.hpp"

/// The parameters that name a job and its addresses.
namespace keyline::cli {

inline constexpr Parameter job_parameter{"JOB", "", "The job file", Parameter::required, Parameter::job_files};
inline constexpr Parameter source_parameter{"--source", "NAME=ADDRESS", "Read a source from here; repeat it for a list",
                                            Parameter::repeated};
inline constexpr Parameter sink_parameter{"--sink", "NAME=ADDRESS", "Write a sink here", Parameter::repeated};

/// For a command that has all three. Throws `Error`.
job::Job read_job(const Arguments& arguments);

}  // namespace keyline::cli
