#include "job/plan.hpp"

#include "io/requests/spec.hpp"
#include "job/endpoints/endpoint.hpp"
#include "job/endpoints/http_entries.hpp"
#include "job/merge.hpp"
#include "job/tables/fixed_table.hpp"
#include "job/tables/regroup.hpp"
#include "job/time_order.hpp"
#include "job/verb.hpp"
#include "row/type_size.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

/// Bounds the depth of the calls that follow a chain of streams, here and in the core.
constexpr std::size_t most_stages = 1000;

std::span<const YamlNode> children_of(const YamlNode* node) {
    return node == nullptr ? std::span<const YamlNode>() : std::span<const YamlNode>(node->children);
}

std::vector<std::string> names_in(const YamlNode* map) {
    std::vector<std::string> names;
    for (const YamlNode& entry : children_of(map)) names.push_back(entry.name);
    return names;
}

void check_replaced(const Addresses::ByName& replaced, const YamlNode& map, std::string_view kind) {
    for (const auto& [name, addresses] : replaced) {
        if (map.find(name) != nullptr) continue;
        throw Error(fmt::format("--{0}: the job has no {0} `{1}`\n  help: {2}", kind, name,
                                suggest(name, names_in(&map), "it has")));
    }
}

std::vector<std::string> replacements(const Addresses::ByName& replaced, const YamlNode& entry) {
    const auto found = replaced.find(entry.name);
    return found == replaced.end() ? std::vector<std::string>() : found->second;
}

std::string text_of(const YamlNode& node) {
    std::string text = node.name + ":" + node.text;
    for (const YamlNode& child : node.children) text += fmt::format("({})", text_of(child));
    return text;
}

bool is_fixed(const Shape& shape) { return shape.table && shape.table->is_fixed; }

}  // namespace

Plan::Plan(const YamlNode& root, const Addresses& addresses, bool rejects)
    : root_(root), types_(root.find("types")), functions_(read_functions(root, types_)), rejects_(rejects) {
    const YamlNode& sources = *root.find("sources");
    const YamlNode& sinks = *root.find("sinks");
    check_replaced(addresses.sources, sources, "source");
    check_replaced(addresses.sinks, sinks, "sink");
    for (const YamlNode& source : sources.children) {
        claim(source, source.name);
        Endpoint endpoint(source, *source.find("read"), replacements(addresses.sources, source));
        endpoint.stand_ins = addresses.stand_ins;
        const bool has_clients = io::is_socket(endpoint.addresses.front());
        named_.push_back({&source, add(make_source(source, std::move(endpoint), types_), {})});
        stages_.back().has_clients = has_clients;
        label(named_.back().stage, source.name, "source");
    }
    for (const YamlNode& stream : children_of(root.find("streams"))) {
        if (sources.find(stream.name) != nullptr) {
            stream.refuse(fmt::format("a source is also called `{}`", stream.name), "rename one of them");
        }
        add_stream(stream);
    }
    // Replies come last, since they have to know of every step and sink that a request may reach.
    for (const bool replies : {false, true}) {
        for (const YamlNode& sink : sinks.children) {
            if ((sink.find("reply") != nullptr) == replies) add_sink(sink, addresses);
        }
    }
}

void Plan::add_sink(const YamlNode& sink, const Addresses& addresses) {
    claim(sink, sink.name);
    const YamlNode* const envelope = sink.find("envelope");
    std::size_t input = add_from(sink);
    refuse_regrouped(shape_of(input), *sink.find("from"));
    if (envelope == nullptr || envelope->text == "none") input = as_stream(input, sink.name);
    Endpoint endpoint(sink, destination_of(sink, *root_.find("sources")), replacements(addresses.sinks, sink));
    endpoint.stand_ins = addresses.stand_ins;
    endpoint.replies = answers_requests(sink, addresses);
    sink_addresses_.push_back(endpoint.replies ? "" : endpoint.addresses.front());
    add(make_sink(sink, std::move(endpoint), shape_of(input)), {input});
    stages_.back().is_sink = true;
    label(stages_.size() - 1, sink.name, "sink");
}

/// Whether the sink answers an HTTP source, and the command line has replaced neither.
bool Plan::answers_requests(const YamlNode& sink, const Addresses& addresses) const {
    const YamlNode* const reply = sink.find("reply");
    if (reply == nullptr || addresses.sinks.contains(sink.name)) return false;
    const YamlNode& source = *root_.find("sources")->find(reply->text);
    const Endpoint endpoint(source, *source.find("read"), replacements(addresses.sources, source));
    if (!endpoint.is_for_http) {
        reply->refuse(fmt::format("source `{}` has no requests to answer", source.name),
                      "give it an address such as `http://127.0.0.1:8080/events`, or use `write`");
    }
    return io::requests::is_http(endpoint.addresses.front());
}

std::size_t Plan::add(std::unique_ptr<Step> step, std::vector<std::size_t> inputs) {
    if (stages_.size() == most_stages) root_.refuse(fmt::format("a job may have at most {} steps", most_stages));
    const bool has_clients =
        std::ranges::any_of(inputs, [this](std::size_t input) { return stages_[input].has_clients; });
    stages_.push_back({.step = std::move(step), .inputs = std::move(inputs), .has_clients = has_clients});
    const Shape& shape = shape_of(stages_.size() - 1);
    for (const row::Type& type : {shape.value, shape.key_type()}) {
        if (const std::string excess = row::excess_of(type); !excess.empty())
            (open_streams_.empty() ? root_ : *open_streams_.back()).refuse("a step gives a type that " + excess);
    }
    return stages_.size() - 1;
}

std::size_t Plan::label(std::size_t stage, std::string name, std::string_view kind) {
    stages_[stage].name = std::move(name);
    stages_[stage].kind = kind;
    return stage;
}

std::size_t Plan::as_stream(std::size_t stage, const std::string& reader) {
    if (!is_fixed(shape_of(stage))) return stage;
    return add(make_stream_of(shape_of(stage), reader + ".rows"), {stage});
}

std::size_t Plan::add_from(const YamlNode& owner) {
    const YamlNode& from = *owner.find("from");
    std::vector<std::size_t> inputs;
    std::vector<Shape> shapes;
    for (const YamlNode* name : from.one_or_many()) {
        inputs.push_back(from.children.size() > 1 ? as_stream(resolve(*name), owner.name) : resolve(*name));
        shapes.push_back(shape_of(inputs.back()));
    }
    if (inputs.empty()) from.refuse("this list is empty", "name a source or a stream");
    if (inputs.size() == 1) return inputs.front();
    return add(make_merge(from, std::move(shapes), owner.name + ".merge"), std::move(inputs));
}

std::size_t Plan::resolve(const YamlNode& name) {
    for (const Named& named : named_) {
        if (named.entry->name == name.text) return named.stage;
    }
    const YamlNode* const streams = root_.find("streams");
    const YamlNode* const stream = streams == nullptr ? nullptr : streams->find(name.text);
    if (stream == nullptr) {
        std::vector<std::string> names = names_in(root_.find("sources"));
        for (const YamlNode& other : children_of(streams)) names.push_back(other.name);
        name.refuse(fmt::format("there is no source or stream `{}`", name.text),
                    suggest(name.text, names, "the job has"));
    }
    std::string cycle;
    for (auto open = std::ranges::find(open_streams_, stream); open != open_streams_.end(); ++open) {
        cycle += fmt::format("`{}` reads ", (*open)->name);
    }
    if (!cycle.empty()) {
        name.refuse(fmt::format("the streams form a cycle: {}`{}`", cycle, name.text),
                    "a stream cannot read its own results; `state` carries values from one record to the next");
    }
    return add_stream(*stream);
}

std::size_t Plan::add_stream(const YamlNode& stream) {
    if (const auto done = std::ranges::find(named_, &stream, &Named::entry); done != named_.end()) return done->stage;
    if (open_streams_.size() == most_stages) stream.refuse(fmt::format("over {} streams form a chain", most_stages));
    open_streams_.push_back(&stream);
    std::size_t stage = add_from(stream);
    // At the start of its stream, what this stores stays the same when steps are added.
    if (can_be_sorted(shape_of(stage)) && !children_of(stream.find("steps")).empty()) {
        claim(stream, stream.name + ".order");
        stage = add(make_time_order(shape_of(stage), stream.name + ".order"), {stage});
        label(stage, stream.name + ".order", "order");
    }
    for (const YamlNode& step : children_of(stream.find("steps"))) {
        stage = add_step(step, stream, stage);
        stages_[stage].text = text_of(step);
        stages_[stage].stream = &stream;
        stages_[stage].expires = step.find("ttl") != nullptr;
    }
    open_streams_.pop_back();
    named_.push_back({&stream, stage});
    return stage;
}

std::size_t Plan::add_step(const YamlNode& step, const YamlNode& stream, std::size_t input) {
    const Verb& verb = check_step(step);
    const YamlNode* const argument = step.find(verb.argument.name);
    const std::string name = claim_name(step, stream);
    if (!verb.takes_regrouped) refuse_regrouped(shape_of(input), step);
    std::optional<std::size_t> other = verb.has_other ? std::optional(resolve(*argument)) : std::nullopt;
    if (other) refuse_regrouped(shape_of(*other), *argument);
    if (other && step.find("within") != nullptr) {
        input = as_stream(input, name);
        other = as_stream(*other, name);
    }
    if (verb.argument.name == "call" && first_call_ == nullptr) first_call_ = argument;
    const auto add_after = [&](std::size_t stage) {
        const StepSite site{
            .entries = step,
            .argument = argument == nullptr ? step : *argument,
            .verb = verb.argument.name,
            .name = name,
            .input = shape_of(stage),
            .other = other ? &shape_of(*other) : nullptr,
            .types = types_,
            .functions = functions_,
            .rejects = rejects_ || stages_[stage].has_clients || (other && stages_[*other].has_clients)};
        return label(add(verb.make(site), other ? std::vector{stage, *other} : std::vector{stage}), name, site.verb);
    };
    if (verb.fixed_table == Verb::as_table || !is_fixed(shape_of(input))) return add_after(input);
    if (verb.fixed_table == Verb::as_stream) return add_after(as_stream(input, name));
    try {
        return add_after(input);
    } catch (const Error&) {
        // It sets the key, or reads what only a stream has. Any other mistake is found again.
        return add_after(as_stream(input, name));
    }
}

std::string Plan::claim_name(const YamlNode& step, const YamlNode& stream) {
    std::string name = step_name(step, stream);
    const YamlNode* const id = step.find("id");
    if (id != nullptr) check_name(*id, name);
    claim(id == nullptr ? step : *id, name);
    return name;
}

void Plan::claim(const YamlNode& where, const std::string& name) {
    const auto [first, is_new] = claimed_.emplace(name, &where);
    if (is_new) return;
    where.refuse(fmt::format("the name `{}` is already used at {}", name, first->second->place()),
                 "sources, sinks and steps are saved under their names, so each needs its own");
}

std::vector<StreamType> Plan::stream_types() const {
    std::vector<StreamType> types;
    types.reserve(named_.size());
    for (const Named& named : named_) types.push_back({named.entry->name, shape_of(named.stage).to_string()});
    return types;
}

}  // namespace keyline::job
