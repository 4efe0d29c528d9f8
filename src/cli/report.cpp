#include "cli/report.hpp"

#include <fmt/core.h>

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

namespace keyline::cli {
namespace {

constexpr std::string_view wipe_line = "\r\x1b[K";

/// Nothing can be done if standard error is closed, and it must not change the outcome.
void say(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string grouped(std::uint64_t number) {
    std::string digits = std::to_string(number);
    for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
    return digits;
}

std::string counted(std::uint64_t number, std::string_view noun) {
    return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string counts(const Summary& summary) {
    return fmt::format("{} in, {} out", counted(summary.records_in, "record"), grouped(summary.records_out));
}

std::string rejects(const Summary& summary) {
    return fmt::format("{} bad and {} late", grouped(summary.bad), grouped(summary.late));
}

/// Checkpoints write state too, so only without them does a write show that state outgrew the budget.
std::string storage_note(const Summary& summary) {
    if (summary.checkpoints != 0) return ", with " + counted(summary.checkpoints, "checkpoint");
    if (summary.state_entries_written == 0) return "";
    return fmt::format("; {} did not fit in memory and went to disk", counted(summary.state_entries_written, "state"));
}

}  // namespace

ExitStatus print_result(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return done;
    report_error("cannot write to standard output: " + std::generic_category().message(errno));
    return failed;
}

void report_error(std::string_view message) { say(fmt::format("error: {}\n", message)); }

void report_warning(std::string_view message) { say(fmt::format("warning: {}\n", message)); }

void report_warnings(const job::Job& job, const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) report_warning(job.conceal(warning));
}

void report_listeners(const job::Job& job, const Summary& summary) {
    for (const SourceMetrics& source : summary.sources) {
        if (source.address.empty()) continue;
        say(job.conceal(fmt::format("source {} is listening at {}\n", source.name, source.address)));
    }
}

void report_summary(const job::Job& job, const Summary& summary, bool quiet) {
    report_warnings(job, summary.warnings);
    if (summary.bad + summary.late > 0) {
        report_warning(fmt::format("{} records were set aside in {}", rejects(summary), job.conceal(summary.rejects)));
    }
    if (summary.already_finished) {
        return say("the job has already finished, so nothing was done; to run it again, remove its state folder\n");
    }
    if (quiet) return;
    say(fmt::format("{}{}: {}, in {:.3f} s on {}{}\n", summary.resumed ? "resumed and " : "",
                    summary.stopped ? "stopped" : "done", counts(summary), summary.elapsed.count(),
                    counted(summary.shards, "shard"), storage_note(summary)));
}

void WaitReport::update(const std::vector<Wait>& waits) {
    std::erase_if(shown_, [&](const std::string& what) {
        if (std::ranges::find(waits, what, &Wait::what) != waits.end()) return false;
        say(job_.conceal(fmt::format("no longer waiting for {}\n", what)));
        return true;
    });
    add(waits);
}

void WaitReport::add(const std::vector<Wait>& waits) {
    for (const Wait& wait : waits) {
        if (std::ranges::find(shown_, wait.what) != shown_.end()) continue;
        report_warning(job_.conceal(fmt::format("waiting for {}: {}", wait.what, wait.why)));
        shown_.push_back(wait.what);
    }
}

void LossReport::update(const std::vector<std::string>& losses) {
    std::multiset<std::string> before = std::exchange(shown_, {losses.begin(), losses.end()});
    for (const std::string& loss : losses) {
        if (!before.extract(loss)) report_warning(job_.conceal(loss));
    }
}

ProgressLine::ProgressLine(bool wanted) : enabled_(wanted && isatty(STDERR_FILENO) != 0) {}

void ProgressLine::wipe() {
    if (std::exchange(drawn_, false)) say(wipe_line);
}

void ProgressLine::update(const Summary& now) {
    if (!enabled_) return;
    if (now.elapsed < std::chrono::milliseconds(250) || now.records_in == 0) return;
    std::string line = fmt::format("{}, {} a second", counts(now),
                                   grouped(static_cast<std::uint64_t>(now.records_in / now.elapsed.count())));
    if (now.bytes_expected != 0) line = fmt::format("{}%: {}", 100 * now.bytes_in / now.bytes_expected, line);
    if (now.bad + now.late > 0) line += "; " + rejects(now);
    say(fmt::format("{}{}", wipe_line, line));
    drawn_ = true;
}

}  // namespace keyline::cli
