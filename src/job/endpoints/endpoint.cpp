#include "job/endpoints/endpoint.hpp"

#include "format/options.hpp"
#include "io/endpoints.hpp"
#include "io/registry/registry.hpp"
#include "io/requests/spec.hpp"
#include "job/endpoints/topic_entries.hpp"
#include "job/yaml/entries.hpp"

#include <keyline/running.hpp>

#include <fmt/core.h>

namespace keyline::job {
namespace {

bool has_extension(std::string_view path) {
    const bool ends_with_port = io::is_socket(path) && path.rfind('/') == path.find('/') + 1;
    return !ends_with_port && path.find('.', path.rfind('/') + 1) != std::string_view::npos;
}

/// The pattern that matches this text alone.
std::string matching_only(std::string_view text) {
    std::string pattern;
    for (const char c : text) {
        if (std::string_view("*?[]{}\\").find(c) != std::string_view::npos) pattern += '\\';
        pattern += c;
    }
    return pattern;
}

/// Sets a member of `format::Options` from its entry.
struct OptionReader {
    void operator()(std::string& text) const { text = is_path ? beside_job(*value.document, value.text) : value.text; }
    void operator()(bool& flag) const { flag = flag_of(value); }
    void operator()(char& character) const { character = character_of(value); }
    void operator()(std::vector<std::string>& texts) const {
        for (const YamlNode* text : value.one_or_many()) texts.push_back(text->text);
    }
    void operator()(std::shared_ptr<format::Registry>& registry) const {
        try {
            registry = io::registry_at(value.text);
        } catch (const Error& error) {
            value.refuse(error.what());
        }
    }
    template <class T>
    void operator()(std::optional<T>& member) const {
        (*this)(member.emplace());
    }

    const YamlNode& value;
    bool is_path;
};

format::Options read_format(const YamlNode& node, format::Options implied) {
    const YamlNode& type = node.form == YamlNode::Form::map ? *node.find("type") : node;
    // What the extension implies, such as the tabs of `.tsv`, holds unless the job names another format.
    format::Options options = type.text == implied.type ? std::move(implied) : format::Options{.type = type.text};
    for (const format::OptionEntry& entry : format::option_entries) {
        if (const YamlNode* const value = node.find(entry.name))
            std::visit([&](auto member) { OptionReader{*value, entry.is_path}(options.*member); }, entry.member);
    }
    return options;
}

io::Wrapping read_wrapping(const YamlNode& entries, bool is_topic) {
    io::Wrapping wrapping;
    const YamlNode* const keys = entries.find("key_format");
    const YamlNode* const values = entries.find("value_format");
    if (const YamlNode* const given = keys != nullptr ? keys : values) {
        constexpr const char* help = "give `format` alone, or both `key_format` and `value_format`";
        if (entries.find("format") != nullptr)
            given->refuse_name(fmt::format("`{}` cannot stand beside `format`", given->name), help);
        if (keys == nullptr || values == nullptr) {
            given->refuse_name(fmt::format("`{}` needs `{}_format`", given->name, keys == nullptr ? "key" : "value"),
                               help);
        }
        wrapping.key_format = read_format(*keys, {});
    }
    if (const YamlNode* const separator = entries.find("key_separator")) {
        if (keys == nullptr || is_topic) {
            separator->refuse_name("`key_separator` is for lines that carry a key",
                                   is_topic ? "remove it" : "give `key_format` and `value_format`");
        }
        wrapping.key_separator = separator->text == "\\t" || separator->text == "tab" ? "\t" : separator->text;
    }
    if (const YamlNode* const envelope = entries.find("envelope"); envelope != nullptr && envelope->text != "none")
        wrapping.envelope = envelope->text == "upsert" ? io::Envelope::upsert : io::Envelope::debezium;
    return wrapping;
}

}  // namespace

Endpoint::Endpoint(const YamlNode& entries, const YamlNode& address, const std::vector<std::string>& replacements) {
    for (const YamlNode* item : address.one_or_many()) {
        if (item->text.empty()) item->refuse("this address is empty");
        const std::string path = beside_job(*item->document, item->text);
        const bool is_pattern = address.name == "read" && item->text.find_first_of("*?[{") != std::string::npos;
        const std::string_view folder = std::string_view(path).substr(0, path.size() - item->text.size());
        addresses.push_back(is_pattern ? matching_only(folder) + item->text : path);
    }
    if (address.name == "reply") addresses = {"-"};
    if (addresses.empty()) address.refuse("this list is empty");
    // An address such as `-` says nothing of its format, so it stands for the same kind of data as the job's own.
    const bool replaces_format = !replacements.empty() && has_extension(replacements.front());
    format = format::options_for_path(replaces_format ? replacements.front() : addresses.front());
    is_for_topic = !io::topic_of(addresses.front()).empty();
    is_for_http = io::requests::is_http(addresses.front());
    if (!replacements.empty()) addresses = replacements;
    is_for_http |= io::requests::is_http(addresses.front());
    for (const std::string& one : addresses) check_topic_address(address, one);
    topic = io::topic_of(addresses.front());
    is_for_topic |= !topic.empty();
    if (!is_for_topic) refuse_topic_entries(entries);

    wrapping = read_wrapping(entries, !topic.empty());
    // Neither the end of a topic's name nor the tabs of keyed lines say how values are spelled.
    if (!topic.empty() || wrapping.key_format) format = {};

    if (const YamlNode* const stated = entries.find(wrapping.key_format ? "value_format" : "format")) {
        format = read_format(*stated, std::move(format));
        return;
    }
    if (!topic.empty()) return;
    for (const std::string& other : addresses) {
        const std::string type = format::options_for_path(other).type;
        if (!has_extension(other) || type == format.type) continue;
        address.refuse(fmt::format("by their extensions, these files are both {} and {}", format.type, type),
                       "state the `format`, or make them two sources and merge those");
    }
}

void refuse_endpoint(const YamlNode& entries, std::string_view entry, const Error& error) {
    constexpr std::string_view before_help = "\n  help: ";
    const std::string text = error.what();
    const std::size_t help = text.find(before_help);
    const YamlNode& culprit = entries.find(entry) == nullptr ? entries : *entries.find(entry);
    try {
        culprit.refuse(text.substr(0, help), help == std::string::npos ? "" : text.substr(help + before_help.size()));
    } catch (const Error& placed) {
        if (dynamic_cast<const Outage*>(&error) != nullptr) throw Outage(placed.what());
        throw;
    }
}

void refuse_formats(const YamlNode& entries, const Error& error) {
    if (entries.find("key_format") == nullptr) refuse_endpoint(entries, "format", error);
    refuse_endpoint(entries, std::string_view(error.what()).starts_with(io::about_key) ? "key_format" : "value_format",
                    error);
}

std::string beside_job(const Document& document, const std::string& path) {
    if (path == "-" || path.starts_with('/') || path.find("://") != std::string::npos) return path;
    return document.path.substr(0, document.path.rfind('/') + 1) + path;
}

}  // namespace keyline::job
