#include "cli/commands.hpp"
#include "cli/report.hpp"

#include <keyline/error.hpp>

#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>

namespace keyline::cli {
namespace {

std::string fault_of_value(const Parameter& parameter, const std::string& text) {
    // An empty value is most often a shell variable that was not set, and must not pass for the default.
    if (text.empty()) return "the value is empty";
    if (parameter.choices.empty()) return "";
    const std::vector<std::string> choices = absl::StrSplit(std::string(parameter.choices), ' ');
    if (std::ranges::count(choices, text) > 0) return "";
    return fmt::format("`{}` is not one of: {}", text, parameter.choices);
}

void declare(CLI::App& parser, const Parameter& parameter) {
    const std::string name(parameter.name);
    const std::string summary(parameter.summary);
    if (parameter.is_flag()) {
        parser.add_flag(name, summary)->disable_flag_override();
        return;
    }
    CLI::Option& option = *parser.add_option(name, CLI::callback_t(), summary);
    option.required(parameter.count == Parameter::required);
    option.option_text(parameter.is_positional() ? " " : std::string(parameter.value));
    if (parameter.count == Parameter::repeated) option.take_all();
    if (parameter.is_positional()) return;
    option.check([&parameter](const std::string& text) { return fault_of_value(parameter, text); });
}

ExitStatus carry_out(const CLI::App& parser) {
    const Command& command = **std::ranges::find(commands(), parser.get_name(), &Command::name);
    Arguments::Values values;
    for (const Parameter& parameter : command.parameters) {
        values[parameter.name] = parser.get_option(std::string(parameter.name))->results();
    }
    return command.act(Arguments(std::move(values)));
}

}  // namespace

int main(int argc, const char* const* argv, const std::string& version) {
    CLI::App app("Runs jobs over keyed streams.", "keyline");
    app.set_version_flag("--version", "keyline " + version, "Print the version and exit");
    app.require_subcommand(0, 1);
    for (const Command* command : commands()) {
        CLI::App& parser = *app.add_subcommand(std::string(command->name), std::string(command->summary));
        for (const Parameter& parameter : command->parameters) declare(parser, parameter);
    }
    try {
        app.parse(argc, argv);
        if (!app.get_subcommands().empty()) return carry_out(*app.get_subcommands().front());
        fmt::print(stderr, "{}", app.help());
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
