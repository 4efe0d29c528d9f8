#include "cli/commands.hpp"
#include "cli/init/draft.hpp"
#include "cli/report.hpp"
#include "job/yaml/document.hpp"

#include <algorithm>
#include <filesystem>

namespace keyline::cli {
namespace {

namespace kafka = connector::kafka;

constexpr Parameter init_parameters[] = {
    {"ADDRESS", "", "Files or a pattern, a topic as kafka://HOST:PORT/TOPIC, or - for standard input",
     Parameter::repeated, Parameter::files},
    {"--encoding", "NAME", "The encoding of the text, in place of a guess"},
    {"--registry", "URL", "The schema registry of a topic"},
    {"--kafka", "NAME=VALUE", "A property of librdkafka, such as one for TLS or SASL", Parameter::repeated},
};

constexpr CommandExample init_examples[] = {
    {"Draft a job for a file", "keyline init data/purchases.jsonl > draft.yaml"},
    {"Run the draft", "keyline run draft.yaml"},
    {"Draft one for what a command prints", "cat data/purchases.jsonl | keyline init -"},
};

kafka::Properties properties_in(const std::vector<std::string>& settings) {
    kafka::Properties properties;
    for (const std::string& setting : settings) {
        const std::size_t equals = setting.find('=');
        if (equals == std::string::npos) throw Error("--kafka takes NAME=VALUE");
        const auto [entry, is_new] = properties.insert_or_assign(setting.substr(0, equals), setting.substr(equals + 1));
        kafka::check_property(entry->first, entry->second);
    }
    return properties;
}

/// A job's paths are relative to its file, so they are spelled out where that is being written to another folder.
void anchor_paths(std::vector<std::string>& paths) {
    namespace fs = std::filesystem;
    std::error_code fault;
    const fs::path job = fs::read_symlink("/proc/self/fd/1", fault);
    if (!fs::is_regular_file(job, fault) || fs::equivalent(job.parent_path(), ".", fault)) return;
    for (std::string& path : paths) {
        if (path != "-") path = fs::absolute(path);
    }
}

init::Draft draft_for(const Arguments& arguments) {
    const std::vector<std::string>& addresses = arguments.all("ADDRESS");
    if (addresses.empty())
        throw Error(
            "`init` needs the data to look at\n  help: give a file, a pattern, a topic, or - for standard input");
    for (const std::string& address : addresses) {
        io::check_address(address);
        const bool is_topic = kafka::Topic::is_address(address);
        if (!is_topic && address.find("://") < address.find('/'))
            throw Error("`init` cannot listen for data; save some of it in a file, and give that");
        if (addresses.size() > 1 && (is_topic || address == "-"))
            throw Error("a topic or standard input cannot be one of several addresses");
    }
    if (kafka::Topic::is_address(addresses.front())) {
        if (arguments.has("--encoding")) throw Error("the text of a topic is UTF-8; leave --encoding out");
        return init::draft_for_topic(addresses.front(), arguments.text("--registry"),
                                     properties_in(arguments.all("--kafka")));
    }
    if (arguments.has("--registry") || arguments.has("--kafka")) throw Error("--registry and --kafka are for a topic");
    init::Draft draft = init::draft_for_files(addresses, arguments.text("--encoding"));
    // What a shell's `<(COMMAND)` names is gone by the time that the job runs.
    if (addresses.size() == 1 && addresses.front().starts_with("/dev/fd/")) draft.source.addresses = {"-"};
    anchor_paths(draft.source.addresses);
    return draft;
}

ExitStatus print_draft(const Arguments& arguments) {
    const std::string text = init::job_text(draft_for(arguments));
    if (text.size() > job::most_job_bytes)
        throw Error("the data has so many fields that its job would be over the limit of 1 MiB");
    return print_result(text);
}

}  // namespace

constexpr Command init_command{
    .name = "init",
    .summary = "Look at some data, and print a job that reads it",
    .details =
        "It finds the format, the types and the likely time field, and tries them on the data. The job passes every "
        "record to standard output, and its comments say what was a guess. Save it in the current folder.",
    .parameters = init_parameters,
    .examples = init_examples,
    .act = print_draft,
};

}  // namespace keyline::cli
