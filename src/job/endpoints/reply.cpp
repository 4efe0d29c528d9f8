#include "job/endpoints/reply.hpp"

#include "dataflow/graph.hpp"
#include "io/requests/reply.hpp"
#include "io/requests/spec.hpp"
#include "job/endpoints/endpoint.hpp"
#include "job/yaml/entries.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::job {
namespace {

namespace requests = io::requests;

static_assert(request_slot == requests::request_vector);

Formula int_formula(const YamlNode& node, const Shape& input) {
    Formula formula = Formula::single(node, input);
    formula.convert(0, row::Type(row::Kind::integer), fmt::format("`{}`", node.name));
    return formula;
}

}  // namespace

Reply::Reply(const YamlNode& entries, const Shape& input) : entries_(entries) {
    if (const YamlNode* const to = entries.find("to"); to != nullptr && to->text != "$request") {
        to_ = int_formula(*to, input);
    } else if (!input.variables.contains("request")) {
        entries.find("reply")->refuse_name(
            "these records have no `$request`, so it is not known whom they answer",
            fmt::format("{}, and name that field with `to`", find_record_variable("request")->origin));
    }
    if (const YamlNode* const status = entries.find("status")) status_ = int_formula(*status, input);
    if (const YamlNode* const timeout = entries.find("timeout")) {
        timeout_ = duration_of(*timeout);
        if (timeout_ <= 0) timeout->refuse("`timeout` must be more than 0");
    }
}

expr::Uses Reply::uses() const {
    Needs needs{to_ ? to_->uses() : expr::Uses{.variables = {"request"}}};
    return status_ ? needs.add(status_->uses()).uses : needs.uses;
}

Array<std::uint16_t> Reply::statuses(const Batch& batch, Failures& failures) const {
    const row::VectorPtr values = status_->evaluate(batch, failures);
    Array<std::uint16_t> statuses;
    Failures wrong;
    for (std::uint32_t row = 0; row < batch.size; ++row) {
        const std::int64_t status = values->is_null(row) ? 200 : values->values<std::int64_t>()[row];
        if (status < 200 || status > 599)
            wrong.push_back({row, fmt::format("`status` is {}, but has to be from 200 to 599", status)});
        statuses.push_back(static_cast<std::uint16_t>(status));
    }
    add_failures(failures, std::move(wrong));
    return statuses;
}

detail::NodeId Reply::add(detail::Graph& graph, detail::NodeId input, const io::SinkSpec& spec) const {
    const YamlNode& name = *entries_.find("reply");
    const auto source = std::ranges::find_if(
        graph.nodes, [&](const dataflow::Node& node) { return node.is_source() && node.name == name.text; });
    if (source == graph.nodes.end()) {
        name.refuse(fmt::format("source `{}` leads to no sink, so its requests would never be read", name.text),
                    "read it with `from`");
    }
    const auto fill = [this, bodies = requests::BodyEncoding(spec)](Records& records, requests::Replies& replies,
                                                                    Failures& failures) {
        bodies.encode(records, replies, failures);
        const Batch batch(records);
        const row::VectorPtr numbers = to_ ? to_->evaluate(batch, failures) : batch.slots[request_slot];
        // A null holds 0, which is nobody's.
        replies.requests.append(numbers->values<requests::RequestId>());
        if (status_) replies.statuses = statuses(batch, failures);
    };
    try {
        return requests::add_reply(graph, input,
                                   {.name = entries_.name,
                                    .source = static_cast<detail::NodeId>(source - graph.nodes.begin()),
                                    .timeout = runtime::Duration(timeout_),
                                    .is_addressed = to_.has_value(),
                                    .fill = fill});
    } catch (const Error& error) {
        refuse_endpoint(entries_, "reply", error);
    }
}

}  // namespace keyline::job
