#pragma once

#include <string>
#include <vector>

namespace keyline::job {

struct YamlNode;

struct TestResult {
    std::string name;
    std::string place;
    /// Lines that say what differs, or why the job failed. There are none if the test passed.
    std::vector<std::string> faults;
    /// Lines about what the test does not speak of, such as records that were set aside.
    std::vector<std::string> notes;
};

/// Throws `Error` unless the job's tests name only its sources and sinks. `root` has had its entries checked.
void check_tests(const YamlNode& root);

/// Runs the tests of a job file in the simulator. No text has a value from the environment. Throws `Error` if the job
/// or a test is wrong, or if there is no test.
std::vector<TestResult> run_tests(const std::string& path);

}  // namespace keyline::job
