#include "job/job.hpp"

#include "dataflow/graph.hpp"
#include "job/endpoints/endpoint.hpp"
#include "job/endpoints/topic_entries.hpp"
#include "job/grammar.hpp"
#include "job/plan.hpp"
#include "job/tests/tests.hpp"
#include "job/yaml/environment.hpp"
#include "row/accents.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::job {
namespace {

RunOptions read_options(const YamlNode& root) {
    check_entries(root, job_options(), "a job");
    check_tests(root);
    RunOptions options;
    const YamlNode* const on_error = root.find("on_error");
    if (on_error != nullptr && on_error->text == "reject") options.on_error = OnError::reject;
    if (const YamlNode* const rejects = root.find("rejects")) {
        if (rejects->text == "-" ||
            (rejects->text.find("://") != std::string::npos && !connector::kafka::Topic::is_address(rejects->text))) {
            rejects->refuse("`rejects` is the path of a file, or a topic");
        }
        check_topic_address(*rejects, rejects->text);
        options.rejects = beside_job(*root.document, rejects->text);
    }
    return options;
}

std::string read_name(const Document& document) {
    if (const YamlNode* const name = document.root.find("name")) {
        if (name->text.find('/') != std::string::npos)
            name->refuse("a job's name is used in file names, so it has no `/`");
        return name->text;
    }
    const std::string file = document.path.substr(document.path.rfind('/') + 1);
    return file.substr(0, file.rfind('.'));
}

/// Whether a `name` or an `id` has this text, with a variable in it.
bool has_varying_name(const YamlNode& node, const std::string& text) {
    if (node.text == text && (node.name == "name" || node.name == "id") && !node.substitutions.empty()) return true;
    return std::ranges::any_of(node.children, [&](const YamlNode& child) { return has_varying_name(child, text); });
}

}  // namespace

/// Each part points into those before it.
struct Job::Parts {
    Parts(const std::string& path, const Addresses& addresses)
        : document(read_document(path)),
          replaced(addresses),
          options(read_options(document->root)),
          plan(document->root, addresses, options.on_error == OnError::reject),
          graph(detail::make_graph(read_name(*document))) {
        plan.build(*graph, warnings);
        if (const std::size_t accent = row::find_loose_accent(document->source); accent != std::string::npos) {
            warnings.push_back(fmt::format("{}:{}: {}; unless the data has it so too, type it again", path,
                                           document->line_of(accent), row::loose_accent_warning));
        }
    }

    std::unique_ptr<const Document> document;
    Addresses replaced;
    RunOptions options;
    Plan plan;
    std::shared_ptr<detail::Graph> graph;
    std::vector<std::string> warnings;
};

Job::Job(const std::string& path, const Addresses& addresses) : parts_(std::make_shared<Parts>(path, addresses)) {}

std::shared_ptr<const detail::Graph> Job::graph() const { return {parts_, parts_->graph.get()}; }

RunOptions Job::complete(RunOptions options) const {
    options.on_error = parts_->options.on_error;
    options.rejects = parts_->options.rejects;
    if (options.state_dir.empty() && dataflow::has_source(*parts_->graph, dataflow::Supply::endless)) {
        options.state_dir = parts_->graph->name + ".state";
    }
    return options;
}

bool Job::can_read_again() const { return !dataflow::has_source(*parts_->graph, dataflow::Supply::passing); }

const std::vector<std::string>& Job::sink_addresses() const { return parts_->plan.sink_addresses(); }

const YamlNode& Job::root() const { return parts_->document->root; }

void Job::require_functions() const { parts_->plan.require_functions(); }

std::vector<StreamType> Job::stream_types() const { return parts_->plan.stream_types(); }

Captions Job::captions() const { return captions_of(parts_->document->root, parts_->replaced); }

const std::vector<std::string>& Job::warnings() const { return parts_->warnings; }

LiveTables Job::live_tables() const { return parts_->plan.live_tables(*parts_->graph); }

std::string Job::shown_name(const std::string& name) const {
    const Document& document = *parts_->document;
    return !document.secrets.empty() && has_varying_name(document.root, name) ? conceal(name) : name;
}

std::string Job::conceal(std::string_view message) const { return job::conceal(message, parts_->document->secrets); }

}  // namespace keyline::job
