#include "fuzz/stateful_jobs.hpp"
#include "fuzz/target.hpp"
#include "job/job.hpp"
#include "job/tests/tests.hpp"
#include "job/views/live_tables.hpp"
#include "job/yaml/document.hpp"
#include "support/scratch_folder.hpp"

#include <algorithm>

// An input is a job file. It is checked as `keyline check` does, and its `tests` are run in the simulator.
namespace keyline::fuzz {
namespace {

/// Whether checking it might ask a server, load a library, or read a file or a variable that is not the fuzzer's own.
bool reaches_outside(const job::YamlNode& node) {
    if (node.name == "registry" || node.name.find("plugin") != std::string::npos) return true;
    if (node.text.starts_with('/') || node.text.find("..") != std::string::npos) return true;
    return !node.document->secrets.empty() || std::ranges::any_of(node.children, reaches_outside);
}

void run_job_file(std::string_view input) {
    static const testing::ScratchFolder folder;
    const std::string path = folder.path("job.yaml");
    std::filesystem::remove(path);  // Writing over a file makes some file systems sync it.
    folder.write("job.yaml", std::string(input));
    refusal_of([&] {
        if (reaches_outside(job::read_document(path)->root)) return;
        const job::Job job(path, {});
        job.stream_types();
        job.live_tables();
        if (job.root().find("tests") != nullptr) job::run_tests(path);
    });
}

Seeds job_seeds() {
    Seeds seeds;
    for (const char* folder : {"examples", "bench/jobs", "tests/cli"}) {
        for (const std::string& path : files_under(folder, ".yaml")) seeds.push_back(read_file(path));
    }
    for (const std::string& path : files_under("docs", ".md")) {
        const std::string page = read_file(path);
        for (std::string_view rest = page; take_until(rest, "```yaml"), take_until(rest, "\n"), !rest.empty();) {
            seeds.emplace_back(take_until(rest, "```"));
        }
    }
    for (std::string& job : stateful_jobs()) {
        job += "tests:\n  - name: t\n    expect: {out: [{a: 1}]}\n    given:\n      in:\n";
        for (int index = 0; index < 5; ++index) job += "        - " + stateful_record(index) + "\n";
        seeds.push_back(job);
        // A topic's records have more variables. Neither `check` nor a test connects to it.
        job.replace(job.find("in.jsonl"), 8, R"("kafka://127.0.0.1:1/t", end: now)");
        if (const std::size_t at = job.find("aggregate: {"); at != std::string::npos)
            job.insert(job.find('{', at) + 1, "h: $headers, o: $offset, ");
        seeds.push_back(job);
    }
    return seeds;
}

}  // namespace

const Target job_target{"jobs", run_job_file, job_seeds};

}  // namespace keyline::fuzz
