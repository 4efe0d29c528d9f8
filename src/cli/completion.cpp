#include "cli/commands.hpp"
#include "cli/help/page.hpp"
#include "cli/report.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace keyline::cli {
namespace {

constexpr Parameter completion_parameters[] = {
    {"SHELL", "", "`bash`, `zsh` or `fish`", Parameter::required, Parameter::nothing, "bash zsh fish"},
};

constexpr CommandExample completion_examples[] = {
    {"Complete in this session of bash", R"sh(eval "$(keyline completion bash)")sh"},
    {"Save it for zsh, which looks in the folders of $fpath", "keyline completion zsh > _keyline"},
};

constexpr Parameter help_flag{"--help", "", "Explain the command"};

std::vector<Parameter> parameters_to_offer(const Command& command) {
    std::vector parameters(command.parameters.begin(), command.parameters.end());
    parameters.push_back(help_flag);
    return parameters;
}

/// Apart by spaces. Operators are left out, since a shell would need them quoted.
std::string words_to_offer(const Parameter& parameter) {
    if (parameter.offer != Parameter::topics) return std::string(parameter.choices);
    std::set<std::string> words;
    for (const Chapter& chapter : chapters()) {
        words.insert(chapter.index.names.front());
        for (const Page& page : chapter.pages) words.insert(page.names.front());
    }
    std::erase_if(words, [](const std::string& word) {
        return !std::ranges::all_of(word, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
    });
    return absl::StrJoin(words, " ");
}

constexpr std::string_view bash_frame =
    R"sh(# Sets `options`, and `offer` to what the word at `place` of the command may be.
_keyline_describe() {
    case $command in
@CASES@    esac
}

_keyline() {
    local word=$2 command=${COMP_WORDS[1]} options offer place=1 position=1 i
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W '@COMMANDS@ --help --version' -- "$word")
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == [=:] ]]; then
            # Bash splits a word at these, so the next piece belongs to the value before.
            [[ ${COMP_WORDS[i - 1]} == --* ]] || place=address
            continue
        elif [[ ${COMP_WORDS[i]} == --* ]]; then
            place=${COMP_WORDS[i]} offer=flag
            _keyline_describe
            [[ $offer == flag ]] || continue
        elif [[ $place == [0-9]* ]]; then
            position=$((position + 1))
        fi
        [[ ${COMP_WORDS[i + 1]} == [=:] ]] || place=$position
    done
    [[ ${COMP_WORDS[COMP_CWORD]} != = || $place == --* ]] || place=address
    offer=
    _keyline_describe
    [[ $place != address ]] || offer=files
    [[ $word != -* ]] || offer=$options
    case $offer in
    files | job_files | folders)
        compopt -o filenames
        mapfile -t COMPREPLY < <(
            compgen -d -- "$word"
            [[ $offer != files ]] || compgen -f -- "$word"
            [[ $offer != job_files ]] || compgen -f -- "$word" | grep -E '\.ya?ml$'
        )
        ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$word") ;;
    esac
}

complete -F _keyline keyline
)sh";

std::string bash_offer(const Parameter& parameter) {
    switch (parameter.offer) {
        case Parameter::files: return "files";
        case Parameter::job_files: return "job_files";
        case Parameter::folders: return "folders";
        default: return words_to_offer(parameter);
    }
}

std::string bash_completion() {
    std::vector<std::string> names;
    std::string cases;
    for (const Command* command : commands()) {
        names.emplace_back(command->name);
        std::vector<std::string> options;
        std::string places;
        int position = 0;
        for (const Parameter& parameter : parameters_to_offer(*command)) {
            if (!parameter.is_positional()) options.emplace_back(parameter.name);
            if (parameter.is_flag()) continue;
            const std::string place = !parameter.is_positional()               ? options.back()
                                      : parameter.count == Parameter::repeated ? "[0-9]*"
                                                                               : std::to_string(++position);
            places += fmt::format("        {}) offer='{}' ;;\n", place, bash_offer(parameter));
        }
        cases += fmt::format("    {})\n        options='{}'\n        case $place in\n{}        esac\n        ;;\n",
                             command->name, absl::StrJoin(options, " "), places);
    }
    return absl::StrReplaceAll(std::string(bash_frame),
                               {{"@CASES@", cases}, {"@COMMANDS@", absl::StrJoin(names, " ")}});
}

/// For the inside of single quotes, in which `_arguments` has its own special characters.
std::string zsh_text(std::string_view text) {
    return absl::StrReplaceAll(std::string(text),
                               {{"'", "'\\''"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}, {"`", ""}});
}

std::string zsh_argument(const Parameter& parameter) {
    const std::string words = words_to_offer(parameter);
    const std::string action = parameter.offer == Parameter::files       ? "_files"
                               : parameter.offer == Parameter::job_files ? R"sh(_files -g "*.(yaml|yml)")sh"
                               : parameter.offer == Parameter::folders   ? "_files -/"
                               : words.empty()                           ? " "
                                                                         : '(' + words + ')';
    const std::string_view again = parameter.count == Parameter::repeated ? "*" : "";
    if (parameter.is_positional()) return fmt::format("{}:{}:{}", again, zsh_text(parameter.summary), action);
    if (parameter.is_flag()) return fmt::format("{}[{}]", parameter.name, zsh_text(parameter.summary));
    return fmt::format("{}{}=[{}]:{}:{}", again, parameter.name, zsh_text(parameter.summary), zsh_text(parameter.value),
                       action);
}

std::string zsh_completion() {
    std::string listed;
    std::string cases;
    for (const Command* command : commands()) {
        listed += fmt::format("        '{}:{}'\n", command->name, zsh_text(command->summary));
        cases += fmt::format("{})\n    _arguments", command->name);
        for (const Parameter& parameter : parameters_to_offer(*command)) {
            cases += fmt::format(" \\\n        '{}'", zsh_argument(parameter));
        }
        cases += "\n    ;;\n";
    }
    return fmt::format(R"sh(#compdef keyline

if ((CURRENT == 2)); then
    local -a names=(
{}    )
    _describe command names
    return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
                       listed, cases);
}

std::string fish_text(std::string_view text) {
    return '\'' + absl::StrReplaceAll(std::string(text), {{"\\", "\\\\"}, {"'", "\\'"}, {"`", ""}}) + '\'';
}

std::string fish_offer(const Parameter& parameter) {
    switch (parameter.offer) {
        case Parameter::files: return "--force-files";
        case Parameter::job_files: return "-k -a '(__fish_complete_suffix .yml; __fish_complete_suffix .yaml)'";
        case Parameter::folders: return "-a '(__fish_complete_directories)'";
        default: return "-a " + fish_text(words_to_offer(parameter));
    }
}

std::string fish_completion() {
    std::string text = "complete -c keyline --no-files\n";
    for (const Command* command : commands()) {
        text += fmt::format("complete -c keyline -n __fish_use_subcommand -a {} -d {}\n", command->name,
                            fish_text(command->summary));
        for (const Parameter& parameter : parameters_to_offer(*command)) {
            text += fmt::format("complete -c keyline -n 'contains -- {} (commandline -opc)[2]'", command->name);
            if (!parameter.is_positional()) {
                text += fmt::format(" -l {} -d {}{}", parameter.name.substr(2), fish_text(parameter.summary),
                                    parameter.is_flag() ? "" : " -x");
            }
            text += parameter.is_flag() ? "\n" : ' ' + fish_offer(parameter) + '\n';
        }
    }
    return text;
}

ExitStatus completion(const Arguments& arguments) {
    const std::string shell = arguments.text("SHELL");
    return print_result(shell == "bash" ? bash_completion() : shell == "zsh" ? zsh_completion() : fish_completion());
}

}  // namespace

constexpr Command completion_command{
    .name = "completion",
    .summary = "Print a script that completes keyline's commands in a shell",
    .details = "Installing keyline puts these scripts where the shells look for them.",
    .parameters = completion_parameters,
    .examples = completion_examples,
    .act = completion,
};

}  // namespace keyline::cli
