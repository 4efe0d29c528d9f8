#pragma once

#include <string_view>

namespace keyline {

/// What help says about a step, a format or a type, with a job that shows it.
struct Lesson {
    std::string_view name = {};  // Needed only in a list of lessons.
    std::string_view summary = {};
    std::string_view details = {};

    // The parts of the job, as lines of YAML that are not indented.
    std::string_view top = {};
    std::string_view source = {};   // The entries of the source `in`. It reads standard input unless they say `read`.
    std::string_view streams = {};  // Other than `main`.
    std::string_view steps = {};    // Of the stream `main`.
    std::string_view sink = {};     // The entries of the sink beside `from`. It writes standard output by default.
    std::string_view tests = {};

    /// The job's input and output. A test runs the job if it has them, and else checks it.
    std::string_view given = {};
    std::string_view written = {};
};

}  // namespace keyline
