#include "io/endpoints.hpp"
#include "job/endpoint.hpp"
#include "job/steps/steps.hpp"
#include "row/column.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

using io::Envelope;

class Sink final : public Step {
public:
    Sink(const YamlNode& entries, Endpoint endpoint, const Shape& input) : entries_(entries) {
        shape_ = input;
        spec_ = {.name = entries.name,
                 .address = endpoint.addresses.front(),
                 .format = std::move(endpoint.format),
                 .type = input.value,
                 .wrapping = std::move(endpoint.wrapping)};
        const Envelope envelope = spec_.wrapping.envelope;
        check_input(input, spec_.wrapping.key_format || !endpoint.topic.empty());
        if (spec_.wrapping.key_format || !endpoint.topic.empty()) spec_.wrapping.key_type = input.key_type();
        try {
            io::check_formats(spec_);
        } catch (const Error& error) {
            refuse_formats(entries, error);
        }
        if (input.table) changes_ = make_changes_of(input, entries.name + ".changes");
        makes_changes_ = !input.table && envelope != Envelope::none;
    }

    Needs needs(const Needs& /*later*/) const override {
        return changes_ ? changes_->needs(Needs::whole_value()) : Needs::whole_value();
    }

    Flow build(const Wiring& wiring) const override {
        detail::NodeId node = wiring.input().node;
        if (changes_) node = changes_->build({wiring.graph, wiring.inputs, Needs::whole_value(), wiring.warnings}).node;
        if (makes_changes_) {
            node =
                add_stateless(wiring.graph, node, entries_.name + ".changes", false, [](Batch& batch, Produced& out) {
                    out.values = row::RowColumn::of(io::as_changes(batch.slots[value_slot]));
                });
        }
        try {
            return {io::add_sink(wiring.graph, node, spec_)};
        } catch (const Error& error) {
            refuse_endpoint(entries_, "write", error);
        }
    }

private:
    void check_input(const Shape& input, bool writes_keys) const {
        const YamlNode& from = *entries_.find("from")->one_or_many().front();
        const Envelope envelope = spec_.wrapping.envelope;
        if (input.table && envelope == Envelope::none) {
            from.refuse(
                fmt::format("`{}` is a table whose rows change, and a sink cannot take back what it wrote", from.text),
                "end its steps with `- final` for each key's last row, `- updates` for every new row, or `- changes` "
                "for deletions too; or give the sink `envelope: upsert` or `envelope: debezium`");
        }
        if (writes_keys && input.mixed_keys) {
            from.refuse("this sink writes keys, but the merged streams have keys of different types",
                        "merge them in a stream of their own, with a `key_by`");
        }
        if (envelope == Envelope::upsert && !input.table && !input.key) {
            from.refuse(fmt::format("an upsert replaces the row of its key, but `{}` has no keys", from.text),
                        "set them with `key_by`, or with `key` on the source");
        }
    }

    const YamlNode& entries_;
    io::SinkSpec spec_;
    std::unique_ptr<Step> changes_;  // Of a table.
    bool makes_changes_ = false;     // Of a stream's records.
};

}  // namespace

std::unique_ptr<Step> make_sink(const YamlNode& entries, Endpoint endpoint, const Shape& input) {
    return std::make_unique<Sink>(entries, std::move(endpoint), input);
}

}  // namespace keyline::job
