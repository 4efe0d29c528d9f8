#include "job/tests/tests.hpp"

#include "io/run/simulation.hpp"
#include "job/job.hpp"
#include "job/tests/comparison.hpp"
#include "row/json_reader.hpp"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>

namespace keyline::job {
namespace {

constexpr const char* simulated_rejects = "rejects.jsonl";

void check_names_in(const YamlNode* named, const YamlNode& known, std::string_view kind) {
    if (named == nullptr) return;
    for (const YamlNode& entry : named->children) {
        if (known.find(entry.name) != nullptr) continue;
        entry.refuse_name(fmt::format("the job has no {} `{}`", kind, entry.name),
                          suggest(entry.name, known.names(), "it has"));
    }
}

struct SetAside {
    std::string kind;
    std::string position;
    std::string reason;

    bool meets(const YamlNode& expected) const {
        const YamlNode* const part = expected.find("reason");
        return kind == expected.find("kind")->text && (part == nullptr || reason.find(part->text) != std::string::npos);
    }
};

std::vector<SetAside> read_rejects(const std::string& file) {
    const row::Type text(row::Kind::string);
    row::JsonReader reader(row::Type::record({{"kind", text}, {"position", text}, {"reason", text}}), "", {},
                           row::Loss::refuse);
    std::vector<std::string_view> lines;
    for (const auto line : absl::StrSplit(file, '\n', absl::SkipEmpty())) lines.emplace_back(line.data(), line.size());
    std::vector<row::JsonFault> faults;
    const row::VectorPtr read = reader.read(lines, {}, nullptr, faults);
    std::vector<SetAside> rejects;
    for (std::size_t row = 0; row < lines.size(); ++row) {
        const auto field = [&](std::size_t at) { return std::string(read->child(at).values<std::string_view>()[row]); };
        rejects.push_back({field(0), field(1), field(2)});
    }
    return rejects;
}

void compare_rejects(const YamlNode* expected, const std::vector<SetAside>& rejects, TestResult& result) {
    if (expected != nullptr) {
        if (std::ranges::equal(rejects, expected->children, &SetAside::meets)) return;
        result.faults.push_back(fmt::format("`rejects` differs: expected {}{}", as_json(*expected),
                                            rejects.empty() ? ", but no record was set aside" : ""));
    }
    for (const auto& [kind, position, reason] : rejects) {
        result.notes.push_back(fmt::format("{}: set aside as {}: {}", position, kind, reason));
    }
}

class TestRunner {
public:
    explicit TestRunner(const std::string& path) : job_(path, {.stand_ins = &stand_ins_}) { job_.require_functions(); }

    std::vector<TestResult> run_all() {
        const YamlNode* const tests = job_.root().find("tests");
        if (tests == nullptr || tests->children.empty()) {
            throw Error(fmt::format("{}: the job has no `tests`\n  help: `keyline help tests` shows how to write one",
                                    job_.root().document->path));
        }
        std::vector<TestResult> results;
        for (const YamlNode& test : tests->children) {
            TestResult& result = results.emplace_back(TestResult{job_.conceal(test.find("name")->text), test.place()});
            run(test, result);
            for (std::string& line : result.faults) line = job_.conceal(line);
            for (std::string& line : result.notes) line = job_.conceal(line);
        }
        return results;
    }

private:
    void run(const YamlNode& test, TestResult& result) {
        const YamlNode& given = *test.find("given");
        for (GivenSource& source : stand_ins_.sources) source.give(given.find(source.name()));
        for (auto& [name, sink] : stand_ins_.sinks) sink.records.clear();
        runtime::SimulatedDisk disk;
        std::vector<std::string> warnings;
        try {
            warnings = simulate(given, disk).warnings;
        } catch (const Error& error) {
            result.faults = absl::StrSplit(std::string("the job stopped: ") + error.what(), '\n');
            return;
        }
        for (const YamlNode& expected : test.find("expect")->children) {
            const std::vector<std::string> lines = compare_records(expected, stand_ins_.sinks.at(expected.name));
            if (!lines.empty()) result.faults.push_back(fmt::format("sink `{}` differs:", expected.name));
            for (const std::string& line : lines) result.faults.push_back("  " + line);
        }
        compare_rejects(test.find("rejects"), read_rejects(disk.contents(simulated_rejects).value_or("")), result);
        // Given records often leave fields out, which is worth a word only if it may be the cause.
        if (!result.faults.empty()) result.notes.insert(result.notes.end(), warnings.begin(), warnings.end());
    }

    Summary simulate(const YamlNode& given, runtime::SimulatedDisk& disk) {
        RunOptions options = job_.complete({.shards = 1});
        options.rejects = simulated_rejects;
        io::Simulation simulation(job_.graph(), options, disk, 0);
        const auto now = std::chrono::system_clock::now().time_since_epoch();
        simulation.platform().held_wall_clock = std::chrono::duration_cast<std::chrono::microseconds>(now).count();
        simulation.execution().feed().pick_source = [&] { return next_source(given); };
        simulation.run();
        return simulation.execution().summary();
    }

    /// The first of those that the test lists which has more. The feed still puts the tables of a lookup before it.
    std::size_t next_source(const YamlNode& given) const {
        for (const YamlNode& entry : given.children) {
            const auto source = std::ranges::find(stand_ins_.sources, entry.name, &GivenSource::name);
            if (source != stand_ins_.sources.end() && source->has_more()) return source - stand_ins_.sources.begin();
        }
        return 0;
    }

    StandIns stand_ins_;
    Job job_;
};

}  // namespace

void check_tests(const YamlNode& root) {
    const YamlNode* const tests = root.find("tests");
    if (tests == nullptr) return;
    for (const YamlNode& test : tests->children) {
        check_names_in(test.find("given"), *root.find("sources"), "source");
        check_names_in(test.find("expect"), *root.find("sinks"), "sink");
    }
}

std::vector<TestResult> run_tests(const std::string& path) { return TestRunner(path).run_all(); }

}  // namespace keyline::job
