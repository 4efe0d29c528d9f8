// Plays the schedules that `KEYLINE_SEEDS=FIRST,COUNT` names, and prints how often each thing happened: a count, a tab
// and a name to a line. It stops at the first that fails, and names its seed.

#include "campaign/schedule.hpp"

#include <fmt/core.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>

namespace {

/// Written in advance, since a signal's handler can format nothing.
std::string failure_notice;

void report_signal(int number) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, failure_notice.data(), failure_notice.size());
    std::signal(number, SIG_DFL);
    std::raise(number);
}

/// For a step that never returns.
void limit_processor_time() {
    const itimerval limit{.it_value = {.tv_sec = 300}};
    setitimer(ITIMER_VIRTUAL, &limit, nullptr);
}

}  // namespace

int main() {
    using namespace keyline::testing;
    for (const int number : {SIGABRT, SIGSEGV, SIGVTALRM}) std::signal(number, report_signal);
    Tally tally;
    for (const std::uint64_t seed : seeds(400)) {
        failure_notice = fmt::format("seed {} has failed\n", seed);
        limit_processor_time();
        Schedule schedule(seed, tally);
        try {
            schedule.play();
        } catch (const Violation& violation) {
            fmt::print(stderr, "{}{}\n{}\n", failure_notice, violation.what, schedule.story());
            return 1;
        }
    }
    for (const auto& [name, count] : tally) fmt::print("{}\t{}\n", count, name);
}
