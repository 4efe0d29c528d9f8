#include "cli/commands.hpp"
#include "cli/report.hpp"
#include "job/quantities.hpp"

#include <fmt/core.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <charconv>

namespace keyline::cli {
namespace {

/// The arguments as they are typed.
struct Typed {
    std::string job;
    std::vector<std::string> sources;
    std::vector<std::string> sinks;
    std::string shards;
    std::string memory;
    std::string state;
    std::string checkpoint_every;
    std::vector<std::string> reset;
    bool until_end = false;
    bool quiet = false;
};

template <class T>
void add_option(CLI::App& command, const std::string& name, const std::string& value, T& typed,
                const std::string& summary) {
    // An empty value is most often a shell variable that was not set, and must not pass for the default.
    const auto not_empty = [](const std::string& text) { return text.empty() ? "the value is empty" : ""; };
    command.add_option(name, typed, summary)->option_text(value)->allow_extra_args(false)->check(not_empty);
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& summary, Typed& typed) {
    CLI::App& command = *app.add_subcommand(name, summary);
    command.add_option("JOB", typed.job, "The job file")->required()->option_text(" ");
    add_option(command, "--source", "NAME=ADDRESS", typed.sources, "Read a source from here; repeat it for a list");
    add_option(command, "--sink", "NAME=ADDRESS", typed.sinks, "Write a sink here");
    return command;
}

void add_run_options(CLI::App& run, Typed& typed) {
    add_option(run, "--shards", "N", typed.shards, "Threads to run on (default: one for each core)");
    add_option(run, "--memory", "SIZE", typed.memory, "Memory budget (default: a quarter of what it may use)");
    add_option(run, "--state", "DIR", typed.state, "Keep checkpoints in this folder, and resume from it");
    add_option(run, "--checkpoint-every", "DURATION", typed.checkpoint_every, "Time between checkpoints (default: 1s)");
    add_option(run, "--reset", "STEP", typed.reset, "Drop the saved state of a step, source or sink");
    run.add_flag("--until-end", typed.until_end, "Stop, as on SIGINT, once endless sources are caught up");
    run.add_flag("--quiet", typed.quiet, "Show only errors, warnings and counts of rejects");
}

CLI::App& add_state_command(CLI::App& app, StateArguments& arguments) {
    CLI::App& command = *app.add_subcommand("state", "List the last checkpoint, or print a step's state as JSON Lines");
    // Converting to an optional would take an empty key for none.
    const auto add = [&](const std::string& name, std::optional<std::string>& value, const std::string& summary) {
        command.add_option_function<std::string>(
                   name, [&value](const std::string& text) { value = text; }, summary)
            ->option_text(" ");
    };
    command.add_option("DIR", arguments.folder, "The job's state folder")->required()->option_text(" ");
    add("STEP", arguments.step, "The step whose state to print");
    add("KEY", arguments.key, "Print only this key: bare text, a number, or JSON");
    return command;
}

job::Addresses::ByName read_addresses(std::string_view option, const std::vector<std::string>& typed) {
    job::Addresses::ByName addresses;
    for (const std::string& pair : typed) {
        const std::size_t equals = pair.find('=');
        if (equals == std::string::npos || equals == 0 || equals + 1 == pair.size()) {
            throw Error(fmt::format("{0} takes NAME=ADDRESS\n  help: write `{0} events=events.jsonl`", option));
        }
        addresses[pair.substr(0, equals)].push_back(pair.substr(equals + 1));
    }
    return addresses;
}

job::Job read_job(const Typed& typed) {
    const job::Addresses addresses{read_addresses("--source", typed.sources), read_addresses("--sink", typed.sinks)};
    for (const auto& [name, places] : addresses.sinks) {
        if (places.size() > 1) throw Error(fmt::format("--sink gives `{}` more than one address", name));
    }
    return {typed.job, addresses};
}

RunArguments read_run_arguments(const Typed& typed) {
    RunOptions options{.state_dir = typed.state, .reset = typed.reset, .until_end = typed.until_end};
    if (!typed.shards.empty()) {
        const char* const end = typed.shards.data() + typed.shards.size();
        const bool is_number = std::from_chars(typed.shards.data(), end, options.shards).ptr == end;
        if (!is_number || options.shards == 0 || options.shards > most_shards) {
            throw Error(fmt::format("--shards takes a number from 1 to {}", most_shards));
        }
    }
    if (!typed.memory.empty()) {
        options.memory_bytes = job::parse_size(typed.memory).value_or(0);
        if (options.memory_bytes < least_memory_bytes) {
            throw Error(fmt::format("--memory takes a size of at least {}MiB\n  help: {}", least_memory_bytes >> 20,
                                    job::size_help));
        }
    }
    if (!typed.checkpoint_every.empty()) {
        options.checkpoint_every = std::chrono::microseconds(job::parse_duration(typed.checkpoint_every).value_or(0));
        if (options.checkpoint_every.count() == 0) {
            throw Error(fmt::format("--checkpoint-every takes a duration above 0\n  help: {}", job::duration_help));
        }
    }
    return {std::move(options), typed.quiet};
}

void refuse_options_of_state(const Typed& typed) {
    if (typed.checkpoint_every.empty() && typed.reset.empty()) return;
    throw Error(fmt::format("{} has no effect without a state folder\n  help: add `--state DIR`",
                            typed.reset.empty() ? "--checkpoint-every" : "--reset"));
}

}  // namespace

int main(int argc, const char* const* argv, const std::string& version) {
    Typed typed;
    CLI::App app("Runs jobs over keyed streams.", "keyline");
    app.set_version_flag("--version", "keyline " + version, "Print the version and exit");
    app.require_subcommand(0, 1);
    CLI::App& run_command = add_command(app, "run", "Run a job", typed);
    add_run_options(run_command, typed);
    add_command(app, "check", "Check a job without reading data, and print each stream's type", typed);
    StateArguments state_arguments;
    const CLI::App& state_command = add_state_command(app, state_arguments);
    try {
        app.parse(argc, argv);
        if (app.get_subcommands().empty()) {
            fmt::print(stderr, "{}", app.help());
            return refused;
        }
        if (state_command.parsed()) return state(state_arguments);
        if (!run_command.parsed()) return check(read_job(typed));
        const RunArguments arguments = read_run_arguments(typed);
        const job::Job job = read_job(typed);
        if (job.complete(arguments.options).state_dir.empty()) refuse_options_of_state(typed);
        return run(job, arguments);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const std::string command =
            app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
        report_error(fmt::format("{}\n  help: see `keyline {}--help`", error.what(), command));
    } catch (const Outage& outage) {
        report_error(outage.what());
        return failed;
    } catch (const Error& error) {
        report_error(error.what());
    }
    return refused;
}

}  // namespace keyline::cli
