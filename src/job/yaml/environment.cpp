#include "job/yaml/environment.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>

namespace keyline::job {
namespace {

/// A value this short also turns up by chance within words and numbers, so it is concealed only where it stands alone.
constexpr std::size_t longest_chance_value = 5;

bool is_word(char c) { return absl::ascii_isalnum(c) || c == '_'; }

bool stands_at(std::string_view message, std::size_t at, std::string_view value) {
    if (value.empty() || !message.substr(at).starts_with(value)) return false;
    if (value.size() > longest_chance_value) return true;
    const std::size_t end = at + value.size();
    const bool is_line_number = at > 0 && message[at - 1] == ':' && message.substr(end).starts_with(':');
    return !is_line_number && (at == 0 || !is_word(message[at - 1])) &&
           (end == message.size() || !is_word(message[end]));
}

}  // namespace

void substitute(YamlNode& scalar, std::vector<Secret>& secrets) {
    const std::string& written = scalar.written;
    scalar.text = written;  // Until the end, so that a refusal counts in what is written.
    std::string text;
    std::vector<Substitution> substitutions;
    std::size_t done = 0;
    for (std::size_t open = 0; (open = written.find("${", done)) != std::string::npos;) {
        text.append(written, done, open - done);
        if (open > done && written[open - 1] == '$') {
            substitutions.push_back({{open - 1, 3}, {text.size() - 1, 2}});
            text += '{';
            done = open + 2;
            continue;
        }
        const std::size_t close = written.find('}', open);
        const std::string inside = written.substr(open + 2, close - open - 2);
        const std::size_t fallback = inside.find(":-");
        const std::string name = inside.substr(0, fallback);
        const Extent whole{open, close == std::string::npos ? 2 : close + 1 - open};
        if (close == std::string::npos || name.empty() || !std::all_of(name.begin(), name.end(), is_word)) {
            scalar.refuse_part(whole, "this is not a variable",
                               "write `${NAME}` or `${NAME:-default}`, or `$${` for the characters themselves");
        }
        const char* const set = std::getenv(name.c_str());
        const bool defaults = fallback != std::string::npos && (set == nullptr || *set == '\0');
        if (set == nullptr && !defaults) {
            scalar.refuse_part(whole, fmt::format("the environment variable {} is not set", name),
                               fmt::format("set it, or give a default: `${{{}:-default}}`", name));
        }
        const std::string value = defaults ? inside.substr(fallback + 2) : set;
        if (!defaults) secrets.push_back({name, value});
        substitutions.push_back({whole, {text.size(), value.size()}, defaults ? "" : name});
        text += value;
        done = close + 1;
    }
    scalar.text = text.append(written, done);
    scalar.substitutions = std::move(substitutions);
}

std::string conceal(std::string_view message, const std::vector<Secret>& secrets) {
    std::string shown;
    for (std::size_t at = 0; at < message.size();) {
        const Secret* longest = nullptr;
        for (const Secret& secret : secrets) {
            const bool longer = longest == nullptr || secret.value.size() > longest->value.size();
            if (longer && stands_at(message, at, secret.value)) longest = &secret;
        }
        if (longest == nullptr) {
            shown += message[at++];
        } else {
            shown += fmt::format("${{{}}}", longest->variable);
            at += longest->value.size();
        }
    }
    return shown;
}

std::string without_passwords(std::string text) {
    static const RE2 secret(
        R"((?:\btoken|\.(?:password|secret|key\.pem|oauthbearer\.config|jaas\.config))["']?:[ \t]+("[^"\n]*"|'[^'\n]*'|[^,}\n]*))");
    static const RE2 login(R"(://(\S*)@)");
    re2::StringPiece value;
    for (re2::StringPiece left(text); RE2::FindAndConsume(&left, login, &value);) {
        std::fill_n(text.begin() + (value.data() - text.data()), value.size(), '*');
    }
    for (re2::StringPiece left(text); RE2::FindAndConsume(&left, secret, &value);) {
        if (!std::string_view(value.data(), value.size()).starts_with("${"))
            std::fill_n(text.begin() + (value.data() - text.data()), value.size(), '*');
    }
    return text;
}

}  // namespace keyline::job
