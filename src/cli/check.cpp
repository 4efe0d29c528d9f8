#include "cli/commands.hpp"
#include "cli/drawing.hpp"
#include "cli/job_arguments.hpp"
#include "cli/report.hpp"

#include <fmt/core.h>

namespace keyline::cli {
namespace {

constexpr Parameter check_parameters[] = {
    job_parameter,
    source_parameter,
    sink_parameter,
    {"--graph", "LANGUAGE", "Draw the job instead, for Graphviz or for Mermaid", Parameter::optional,
     Parameter::nothing, "dot mermaid"},
};

constexpr CommandExample check_examples[] = {
    {"See the type of each stream", "keyline check store-revenue.yaml"},
    {"Draw a job", "keyline check order-quotes.yaml --graph dot | dot -Tsvg > order-quotes.svg"},
};

ExitStatus check(const Arguments& arguments) {
    const job::Job job = read_job(arguments);
    report_warnings(job, job.warnings());
    if (arguments.has("--graph")) {
        return print_result(arguments.text("--graph") == "dot" ? draw_dot(job) : draw_mermaid(job));
    }
    std::string types;
    for (const auto& [name, type] : job.stream_types()) types += fmt::format("{}: {}\n", name, type);
    return print_result(types);
}

}  // namespace

constexpr Command check_command{
    .name = "check",
    .summary = "Check a job without reading data, and print each stream's type",
    .details = "It finds every mistake that does not depend on the records, and gives the warnings that `run` would.",
    .parameters = check_parameters,
    .examples = check_examples,
    .act = check,
};

}  // namespace keyline::cli
