#include "io/requests/reply.hpp"

#include "dataflow/graph.hpp"
#include "format/formats.hpp"
#include "io/requests/source.hpp"
#include "row/column.hpp"

#include <algorithm>

namespace keyline::io::requests {
namespace {

using dataflow::Batch;
using dataflow::Next;
using dataflow::Node;
using dataflow::Role;
using dataflow::Setup;
using detail::NodeId;

constexpr std::string_view reply_definition = "replies";

std::string_view content_type_of(const SinkSpec& spec) {
    return format::format_named(spec.wrapping.key_format ? "text" : spec.format.type).media_type;
}

Source& request_source(const Setup& setup, NodeId node) { return static_cast<Source&>(setup.feed.source_of(node)); }

/// Runs wherever the records are, and sends each response straight to the shard that has its request.
class Replier final : public dataflow::Operator {
public:
    Replier(ReplySpec spec, bool is_ordered, const Setup& setup)
        : spec_(std::move(spec)),
          is_ordered_(is_ordered),
          setup_(setup),
          source_(request_source(setup, spec_.source)) {}

    runtime::Task<> process(Batch& batch, Next next) override {
        if (batch.size == 0) return next.push(batch);
        auto replies = std::make_shared<Replies>();
        Failures failures;
        spec_.fill(batch, *replies, failures);
        for (const Failure& failure : failures) replies->requests[failure.row] = nobody;
        dataflow::Counts::add(setup_.counts.records_out, batch.size - failures.size());
        setup_.ledger.add(dataflow::Reject::Kind::bad, batch, std::move(failures), setup_.name);
        replies->positions = batch.positions;
        replies->rank = setup_.rank;
        replies->is_ordered = is_ordered_;
        // It may tell of requests that came after its own.
        if (is_ordered_) replies->needs_synced = source_.log_end();
        source_.post(replies);
        return next.push(batch);
    }

private:
    ReplySpec spec_;
    bool is_ordered_;
    Setup setup_;
    Source& source_;
};

class RequestWatcher final : public dataflow::Operator {
public:
    RequestWatcher(NodeId source, bool releases, const Setup& setup)
        : feed_(setup.feed), tracker_(request_source(setup, source).tracker()), releases_(releases) {}

    runtime::Task<> process(Batch& batch, Next next) override {
        if (!releases_) {
            tracker_.hold(feed_, batch);
        } else if (batch.size != 0) {
            tracker_.release(batch, row::RowColumn::in(batch.values).vectors[request_vector]->values<std::int64_t>());
        }
        return next.push(batch);
    }

private:
    dataflow::Feed& feed_;
    Tracker& tracker_;
    bool releases_;
};

/// For each node, whether it leads to this one.
std::vector<bool> upstream_of(const detail::Graph& graph, NodeId last, bool through_tables) {
    std::vector<bool> leads(graph.nodes.size());
    leads[last] = true;
    for (NodeId id = last + 1; id-- > 0;) {
        const Node& node = graph.nodes[id];
        if (!leads[id]) continue;
        for (const NodeId input : std::span(node.inputs).subspan(through_tables ? 0 : node.tables)) leads[input] = true;
    }
    return leads;
}

std::vector<bool> downstream_of(const detail::Graph& graph, NodeId first) {
    std::vector<bool> follows;
    follows.reserve(graph.nodes.size());
    for (const Node& node : graph.nodes) {
        follows.push_back(follows.size() == first ||
                          std::ranges::any_of(node.inputs, [&](NodeId input) -> bool { return follows[input]; }));
    }
    return follows;
}

/// Whether a request's number could come out of the node later, with another record.
bool may_keep_request(const detail::Graph& graph, const Node& node) {
    const bool looks_up = node.inputs.size() == 1 && graph.nodes[node.inputs.front()].tables != 0;
    return node.delays || (node.role == Role::step && !looks_up) ||
           (node.role == Role::sink && node.definition != reply_definition);
}

/// For each node, whether the number of one of the source's requests can get from there to `last` in a field.
std::vector<bool> ways_of_numbers(const detail::Graph& graph, NodeId source, NodeId last) {
    const std::vector<bool> streams = upstream_of(graph, last, false);
    for (NodeId id = 0; id <= last; ++id) {
        // It may leave by any sink, and come back through another source.
        if (streams[id] && id != source && graph.nodes[id].is_source()) return std::vector<bool>(streams.size(), true);
    }
    return upstream_of(graph, last, true);
}

/// Has the tracker told of the records that may yet lead to a reply at `last` when their chunks are settled.
void watch_waiting_steps(detail::Graph& graph, Spec& source, NodeId last, bool is_addressed) {
    const std::vector<bool> fed = downstream_of(graph, source.node);
    const std::vector<bool> leads =
        is_addressed ? ways_of_numbers(graph, source.node, last) : upstream_of(graph, last, false);
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        Node& node = graph.nodes[id];
        const bool holds = is_addressed ? may_keep_request(graph, node) : node.delays;
        const bool releases = !is_addressed && node.ends_delay;
        if (!fed[id] || !leads[id] || !(holds || releases) || !source.watched.insert(id).second) continue;
        (releases ? node.output_watchers : node.input_watchers)
            .emplace_back([from = source.node, releases](const Setup& setup) {
                return std::make_unique<RequestWatcher>(from, releases, setup);
            });
    }
}

/// Whether one record may lead to several at `last`, or to one at another's position.
bool may_multiply(const detail::Graph& graph, NodeId last) {
    const std::vector<bool> leads = upstream_of(graph, last, false);
    for (NodeId id = 0; id <= last; ++id) {
        const Node& node = graph.nodes[id];
        if (leads[id] && (node.expands || node.delays || node.inputs.size() > node.tables + 1)) return true;
    }
    return false;
}

}  // namespace

BodyEncoding::BodyEncoding(const SinkSpec& spec)
    : text_(spec), header_(text_.header()), content_type_(content_type_of(spec)) {}

void BodyEncoding::encode(const Records& records, Replies& replies, Failures& failures) const {
    replies.content_type = content_type_;
    text_.encode(records, replies.bodies, failures);
    if (header_.empty()) return;
    const ByteRows rows = std::exchange(replies.bodies, {});
    const std::unique_ptr<format::Packer> packer = text_.writer()->packer();
    for (std::size_t row = 0; row < rows.size(); replies.bodies.end_row(), ++row) {
        replies.bodies.write(header_);
        packer ? packer->add(rows[row], replies.bodies.bytes()) : replies.bodies.write(rows[row]);
        if (packer) packer->flush(replies.bodies.bytes());
    }
}

NodeId add_reply(detail::Graph& graph, NodeId input, ReplySpec spec) {
    Spec& source = *spec_of(graph, spec.source);
    if (spec.timeout <= runtime::Duration::zero()) throw Error("`timeout` must be more than 0");
    if (!spec.is_addressed && !upstream_of(graph, input, false)[spec.source]) {
        throw Error("these records do not come from source `" + graph.nodes[spec.source].name +
                    "`, so they have none of its requests\n  help: say which request each answers, with `to`");
    }
    ++source.rules.reply_sinks;
    source.rules.timeout = std::clamp<runtime::Duration>(spec.timeout, source.rules.timeout, std::chrono::years(100));
    watch_waiting_steps(graph, source, input, spec.is_addressed);

    const bool is_ordered = spec.is_addressed || may_multiply(graph, input);
    const auto make = [spec, is_ordered](const Setup& setup) {
        return std::make_unique<Replier>(spec, is_ordered, setup);
    };
    return dataflow::add_node(graph,
                              {.name = std::move(spec.name),
                               .inputs = {input},
                               .placement = is_ordered ? dataflow::Placement::one_shard : dataflow::Placement::anywhere,
                               .make = make,
                               .role = Role::sink,
                               .definition = std::string(reply_definition)});
}

}  // namespace keyline::io::requests
