#include "cli/commands.hpp"
#include "cli/job_arguments.hpp"
#include "cli/report.hpp"
#include "job/tests/tests.hpp"

#include <fmt/core.h>

namespace keyline::cli {
namespace {

constexpr Parameter test_parameters[] = {job_parameter};

constexpr CommandExample test_examples[] = {
    {"Run a job's tests", "keyline test store-revenue.yaml"},
};

ExitStatus test(const Arguments& arguments) {
    const std::vector<job::TestResult> results = job::run_tests(arguments.text("JOB"));
    std::string report;
    std::size_t failures = 0;
    for (const auto& [name, place, faults, notes] : results) {
        report += faults.empty() ? fmt::format("ok      {}\n", name) : fmt::format("FAILED  {} ({})\n", name, place);
        for (const std::string& line : faults) report += fmt::format("  {}\n", line);
        for (const std::string& line : notes) report += fmt::format("  note: {}\n", line);
        failures += faults.empty() ? 0 : 1;
    }
    report += fmt::format("{} passed{}\n", results.size() - failures,
                          failures == 0 ? "" : fmt::format(", {} failed", failures));
    const ExitStatus printed = print_result(report);
    return failures == 0 ? printed : failed;
}

}  // namespace

constexpr Command test_command{
    .name = "test",
    .summary = "Run a job's tests, and show what differs",
    .details =
        "Each test gives records to sources and says what sinks must get. No connector is opened and no file "
        "is made. `keyline help tests` shows how to write one.",
    .parameters = test_parameters,
    .examples = test_examples,
    .act = test,
};

}  // namespace keyline::cli
