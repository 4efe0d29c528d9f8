#include "base/nearest.hpp"
#include "cli/commands.hpp"
#include "cli/help/page.hpp"
#include "cli/report.hpp"

#include <keyline/error.hpp>

#include <absl/strings/str_join.h>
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
    if (text.empty() && !parameter.is_positional()) return "the value is empty";
    if (parameter.choices.empty()) return "";
    const std::vector<std::string> choices = absl::StrSplit(std::string(parameter.choices), ' ');
    if (std::ranges::count(choices, text) > 0) return "";
    return fmt::format("`{}` is not one of: {}", text, absl::StrJoin(choices, ", "));
}

void declare(CLI::App& parser, const Parameter& parameter) {
    const std::string name(parameter.name);
    if (parameter.is_flag()) {
        parser.add_flag(name)->disable_flag_override();
        return;
    }
    CLI::Option& option = *parser.add_option(name, CLI::callback_t());
    option.required(parameter.count == Parameter::required);
    option.type_name(std::string(parameter.value));
    if (parameter.count == Parameter::repeated) option.take_all();
    if (parameter.count == Parameter::repeated && parameter.is_positional()) option.expected(1, -1)->allow_extra_args();
    option.check([&parameter](const std::string& text) { return fault_of_value(parameter, text); });
}

/// Null if none was typed.
const Command* typed_command(const CLI::App& app) {
    if (app.get_subcommands().empty()) return nullptr;
    return *std::ranges::find(commands(), app.get_subcommands().front()->get_name(), &Command::name);
}

ExitStatus carry_out(const Command& command, const CLI::App& parser) {
    Arguments::Values values;
    for (const Parameter& parameter : command.parameters) {
        values[parameter.name] = parser.get_option(std::string(parameter.name))->results();
    }
    return command.act(Arguments(std::move(values)));
}

std::string explain(const CLI::ParseError& error, const CLI::App& app) {
    const Command* const command = typed_command(app);
    const std::string see = fmt::format("see `keyline {}--help`", command ? std::string(command->name) + ' ' : "");
    const std::vector<std::string> left = app.remaining(true);
    const bool is_option = !left.empty() && left.front().starts_with('-');
    if (left.empty() || (command != nullptr && !is_option)) return fmt::format("{}\n  help: {}", error.what(), see);
    std::vector<std::string> names;
    if (command == nullptr) {
        for (const Command* other : commands()) names.emplace_back(other->name);
    } else {
        for (const Parameter& parameter : command->parameters) names.emplace_back(parameter.name);
    }
    const std::string typed = left.front().substr(0, left.front().find('='));
    const auto nearest = nearest_name(typed, names);
    return fmt::format("there is no {} `{}`\n  help: {}", is_option ? "option" : "command", typed,
                       nearest ? fmt::format("did you mean `{}`?", *nearest) : see);
}

}  // namespace

int main(int argc, const char* const* argv, const std::string& version) {
    CLI::App app;
    app.set_version_flag("--version", "keyline " + version);
    app.require_subcommand(0, 1);
    for (const Command* command : commands()) {
        CLI::App& parser = *app.add_subcommand(std::string(command->name));
        for (const Parameter& parameter : command->parameters) declare(parser, parameter);
    }
    try {
        app.parse(argc, argv);
        if (const Command* const command = typed_command(app))
            return carry_out(*command, *app.get_subcommands().front());
        fmt::print(stderr, "{}", as_text(overview_page()));
    } catch (const CLI::CallForHelp&) {
        const Command* const command = typed_command(app);
        return print_result(as_text(command != nullptr ? command_page(*command) : overview_page()));
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        report_error(explain(error, app));
    } catch (const Outage& outage) {
        report_error(outage.what());
        return failed;
    } catch (const Error& error) {
        report_error(error.what());
    }
    return refused;
}

}  // namespace keyline::cli
