#include "io/endpoints.hpp"
#include "job/endpoints/endpoint.hpp"
#include "job/endpoints/reply.hpp"
#include "job/endpoints/topic_entries.hpp"
#include "job/steps/changes.hpp"
#include "job/tests/stand_ins.hpp"
#include "row/column.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

using io::Envelope;

class Sink final : public Step {
public:
    Sink(const YamlNode& entries, Endpoint endpoint, const Shape& input)
        : entries_(entries), stand_ins_(endpoint.stand_ins) {
        shape_ = input;
        replies_ = endpoint.replies;
        spec_ = {.name = entries.name,
                 .address = endpoint.addresses.front(),
                 .format = std::move(endpoint.format),
                 .type = input.value,
                 .wrapping = std::move(endpoint.wrapping),
                 .properties = read_properties(entries)};
        if (const YamlNode* const headers = entries.find("headers")) read_headers(*headers, input);
        spec_.with_headers = headers_ && !endpoint.topic.empty();
        const Envelope envelope = spec_.wrapping.envelope;
        check_input(input, spec_.wrapping.key_format || !endpoint.topic.empty());
        if (spec_.wrapping.key_format || !endpoint.topic.empty()) spec_.wrapping.key_type = input.key_type();
        try {
            io::check_formats(spec_);
        } catch (const Error& error) {
            refuse_formats(entries, error);
        }
        if (entries.find("reply") != nullptr) reply_.emplace(entries, input);
        if (spec_.with_headers) further_ = &*headers_;
        if (stand_ins_ != nullptr && reply_ && reply_->status()) further_ = &*reply_->status();
        if (input.table) changes_ = make_changes_of(input, entries.name + ".changes");
        makes_changes_ = !input.table && envelope != Envelope::none;
    }

    Needs needs(const Needs& /*later*/) const override {
        Needs needs = changes_ ? changes_->needs(Needs::whole_value()) : Needs::whole_value();
        if (reply_) needs.add(reply_->uses());
        return headers_ ? needs.add(headers_->uses()) : needs;
    }

    Flow build(const Wiring& wiring) const override {
        detail::NodeId node = wiring.input().node;
        if (changes_) node = changes_->build({wiring.graph, wiring.inputs, Needs::whole_value(), wiring.warnings}).node;
        if (makes_changes_ || further_ != nullptr) {
            node = add_stateless(wiring.graph, node, entries_.name + (spec_.with_headers ? ".headers" : ".changes"),
                                 false, [this](Batch& batch, Produced& out) { wrap(batch, out); });
        }
        if (stand_ins_ != nullptr) {
            std::vector<row::Field> further;
            if (further_ != nullptr) further.push_back({reply_ ? "$status" : "$headers", further_->type()});
            return {stand_ins_->add_sink(wiring.graph, node, spec_, shape_, std::move(further))};
        }
        if (replies_) return {reply_->add(wiring.graph, node, spec_)};
        try {
            return {io::add_sink(wiring.graph, node, spec_)};
        } catch (const Error& error) {
            refuse_endpoint(entries_, "write", error);
        }
    }

private:
    void read_headers(const YamlNode& headers, const Shape& input) {
        headers_ = Formula::of(headers, input);
        const row::Type& type = headers_->type();
        if (type.kind() == row::Kind::record || type.kind() == row::Kind::json) return;
        headers.refuse(fmt::format("`headers` is a record or a JSON object, not {}", type.to_string()),
                       "write `{NAME: EXPRESSION}`, or `$headers` to pass on those of the source");
    }

    /// Gives the value and the headers, as the sink takes them.
    void wrap(Batch& batch, Produced& out) const {
        const row::VectorPtr values = batch.slots[value_slot];
        if (changes_) batch.slots[value_slot] = values->children()[*values->type().find("after")];
        out.values = std::make_unique<row::RowColumn>(
            std::vector{makes_changes_ ? io::as_changes(values) : values,
                        further_ != nullptr ? further_->evaluate(batch, out.failures) : nullptr});
        if (out.failures.empty()) return;
        out.rows = all_rows(batch.size);
        remove_failed(*out.rows, out.failures);
        out.values = out.values->copy(*out.rows);
    }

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
    StandIns* stand_ins_;
    io::SinkSpec spec_;
    std::optional<Formula> headers_;
    std::optional<Reply> reply_;
    bool replies_ = false;
    const Formula* further_ = nullptr;  // What the sink takes beside the value: headers, or in a test a reply's status.
    std::unique_ptr<Step> changes_;     // Of a table.
    bool makes_changes_ = false;        // Of a stream's records.
};

}  // namespace

std::unique_ptr<Step> make_sink(const YamlNode& entries, Endpoint endpoint, const Shape& input) {
    return std::make_unique<Sink>(entries, std::move(endpoint), input);
}

}  // namespace keyline::job
