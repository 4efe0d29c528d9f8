#include "dataflow/graph.hpp"
#include "dataflow/time/lent_time.hpp"
#include "format/message.hpp"
#include "io/endpoints.hpp"
#include "io/requests/spec.hpp"
#include "job/endpoints/endpoint.hpp"
#include "job/endpoints/http_entries.hpp"
#include "job/endpoints/source_time.hpp"
#include "job/endpoints/table_source.hpp"
#include "job/endpoints/topic_entries.hpp"
#include "job/tests/stand_ins.hpp"
#include "job/yaml/entries.hpp"

#include <fmt/core.h>

#include <utility>

namespace keyline::job {
namespace {

using row::Kind;

/// Goes with `delay_for_expiry`, and is far beyond the pauses of a live stream.
constexpr Micros idle_for_expiry = 3600 * row::micros_per_second;

class Source final : public Step {
public:
    Source(const YamlNode& entries, Endpoint endpoint, const Types& types)
        : entries_(entries),
          endpoint_(std::move(endpoint)),
          properties_(read_properties(entries)),
          range_(read_range(entries)) {
        if (endpoint_.stand_ins != nullptr) leave_out_registries();
        shape_ = {.value = read_schema(types), .variables = {"offset", "partition"}, .sources = {entries.name}};
        read_message_keys(types);
        read_live_entries();
        if (endpoint_.is_for_topic || endpoint_.is_for_http) shape_.variables.insert("headers");
        if (endpoint_.is_for_http) shape_.variables.insert("request");
        http_ = read_http_entries(entries, endpoint_.is_for_http);
        if (is_topic() || is_socket()) shape_.variables.insert("time");
        if (const YamlNode* const zone = entries.find("zone")) zone_ = zone_of(*zone);
        if (const YamlNode* const time = entries.find("time")) time_.emplace(*time, shape_, zone_);
        if (const YamlNode* const key = entries.find("key")) read_key(*key);
        try {
            io::check_formats(spec_for(Needs::whole_value()));
        } catch (const Error& error) {
            refuse_formats(entries, error);
        }
        if (const YamlNode* const delay = entries.find("max_delay")) {
            if (!time_ && !shape_.has_time())
                delay->refuse_name("`max_delay` needs each record's time", "add `time: FIELD`");
            max_delay_ = duration_of(*delay);
        }
        if (is_timed_by_arrival()) max_delay_ = 0;
        if (const YamlNode* const idle = entries.find("idle")) read_idle(*idle);
        shape_.has_watermark = max_delay_.has_value();
        if (follows_ || is_socket() || (is_topic() && !range_.ends)) shape_.endless = &entries;
        if (!max_delay_) shape_.stalled = shape_.endless;
        if (key_) shape_.set_key(key_->type());
        if (time_) shape_.variables.insert("time");
        if (endpoint_.wrapping.envelope == io::Envelope::none) return;
        shape_.table = {.deletes = true};
        if (!shape_.key) {
            entries.find("envelope")
                ->refuse("a table needs keys, and this source has none",
                         "add `key` with the fields that identify a row; or, if its lines start with a key, give "
                         "`key_format` and `value_format`");
        }
    }

    Needs needs(const Needs& later) const override {
        Needs needs = later;
        if (shape_.table) needs.add(Needs::whole_value());
        if (key_) needs.add(key_->uses());
        if (time_) needs.add(time_->uses());
        return needs;
    }

    Flow build(const Wiring& wiring) const override {
        const Needs read = needs(wiring.later);
        const bool with_partition =
            !is_topic() && !is_http() && (read.reads("partition") || read.reads("headers") || read.reads("request"));
        detail::NodeId node = add_reader(wiring.graph, read);
        const std::optional<Micros> delay = keeps_time_for_expiry(read) ? dataflow::delay_for_expiry : max_delay_;
        if (shape_.table) return table(wiring.graph, with_partition, delay).add(wiring.graph, node, wiring.later);
        if (key_ || time_ || with_partition) {
            const auto apply = [this, outlet = Outlet(shape_, wiring.later), with_partition](Batch& batch,
                                                                                             Produced& out) {
                if (with_partition) as_one_partition(batch);
                if (time_) out.times = time_->evaluate(batch, out.failures);
                outlet.emit(batch, out, key_ ? key_->evaluate(batch, out.failures) : nullptr);
                if (time_ && out.rows) out.times = detail::gather(out.times, *out.rows);
            };
            node =
                add_stateless(wiring.graph, node, entries_.name + (time_ ? ".time" : ".key"), key_.has_value(), apply);
        }
        if (delay) node = detail::add_watermark(wiring.graph, node, entries_.name, *delay);
        return {node};
    }

private:
    /// A test asks no registry, so the types have to come from the job file or from schema files.
    void leave_out_registries() {
        const auto needs_registry = [](format::Options& format) {
            const bool had_one = std::exchange(format.registry, nullptr) != nullptr;
            if (!had_one || !format.schema_file.empty() || !format.proto_file.empty()) return false;
            format = {};
            return true;
        };
        if (endpoint_.wrapping.key_format) needs_registry(*endpoint_.wrapping.key_format);
        if (!needs_registry(endpoint_.format) || entries_.find("schema") != nullptr) return;
        entries_.refuse(fmt::format("a test asks no registry, so source `{}` needs `schema`", entries_.name),
                        "`keyline check` prints the type that the registry has");
    }

    row::Type read_schema(const Types& types) const {
        constexpr const char* help = "list the fields to read, as in `schema: {user: string, at: timestamp}`";
        const YamlNode* const schema = entries_.find("schema");
        if (schema == nullptr) {
            try {
                if (auto own = io::own_row_type(endpoint_.format, endpoint_.addresses, endpoint_.wrapping.envelope))
                    return *own;
            } catch (const Error& error) {
                refuse_formats(entries_, error);
            }
            const std::string cause = endpoint_.format.registry
                                          ? fmt::format(", as the registry has no subject {}-value", endpoint_.topic)
                                          : "";
            entries_.refuse(fmt::format("source `{}` needs `schema`{}", entries_.name, cause), help);
        }
        row::Type type = types.read(*schema);
        if (type.kind() != Kind::record && !has_messages()) {
            schema->refuse(fmt::format("a schema is a record, not {}", type.to_string()), help);
        }
        return type;
    }

    bool is_topic() const { return !endpoint_.topic.empty(); }
    bool is_http() const { return io::requests::is_http(endpoint_.addresses.front()); }
    bool is_socket() const { return io::is_socket(endpoint_.addresses.front()); }
    bool is_timed_by_arrival() const { return is_socket() && !time_; }
    bool keeps_time_for_expiry(const Needs& read) const {
        return read.expires && shape_.stalled != nullptr && shape_.has_time();
    }

    bool has_messages() const { return endpoint_.wrapping.key_format || !endpoint_.topic.empty(); }

    void read_message_keys(const Types& types) {
        io::Wrapping& wrapping = endpoint_.wrapping;
        const YamlNode* const schema = entries_.find("key_schema");
        if (!has_messages()) {
            if (schema == nullptr) return;
            schema->refuse_name("lines carry a key only under `key_format`",
                                "give `key_format` and `value_format`; or, for a key among the fields, `key`");
        }
        std::optional<row::Type> type;
        if (schema != nullptr) type = types.read(*schema);
        try {
            if (!wrapping.key_format)
                wrapping.key_format = io::implied_key_format(type, endpoint_.format, endpoint_.topic);
            if (!type) type = format::own_schema(*wrapping.key_format, {endpoint_.topic, true});
        } catch (const Error& error) {
            refuse_endpoint(entries_, "key_format", error);
        }
        if (!type) {
            entries_.refuse(
                fmt::format("source `{}` needs `key_schema`", entries_.name),
                "give the type of its keys, as in `key_schema: int` or `key_schema: {region: string, id: int}`");
        }
        shape_.set_key(wrapping.key_type = *type);
    }

    void read_key(const YamlNode& key) {
        key_ = Formula::of(key, shape_);
        io::Wrapping& wrapping = endpoint_.wrapping;
        wrapping.keyed_by_row = key_->uses().reads_value();
        // Keys of which the job says nothing, and which it replaces, need not be text.
        const bool is_read =
            key_->uses().variables.contains("key") || (time_ && time_->uses().variables.contains("key"));
        if (!is_read && entries_.find("key_format") == nullptr) wrapping.key_format.reset();
    }

    TableSource table(detail::Graph& graph, bool with_partition, std::optional<Micros> delay) const {
        TableSource source{entries_.name, shape_, endpoint_.wrapping, key_ ? &*key_ : nullptr};
        if (with_partition) source.complete = as_one_partition;
        if (time_) {
            source.times = [this](const Batch& batch, Failures& failures) { return time_->evaluate(batch, failures); };
            source.timed_by_row = time_->uses().reads_value();
        }
        source.add_watermark = [this, &graph, delay](detail::NodeId timed) {
            return time_ || delay ? dataflow::add_lending_watermark(graph, timed, entries_.name, delay) : timed;
        };
        return source;
    }

    /// An address from the command line leaves out what does not suit it.
    void read_live_entries() {
        const std::vector<const YamlNode*> own = entries_.find("read")->one_or_many();
        const std::string& address = endpoint_.addresses.front();
        if (const YamlNode* const follow = entries_.find("follow"); follow != nullptr && flag_of(*follow)) {
            follows_ = io::is_path(address);
            if (!follows_ && !io::is_path(own.front()->text))
                follow->refuse_name("only files can be followed", "remove it; this source is read as its records come");
        }
        if (const YamlNode* const open = entries_.find("open");
            open != nullptr && !is_socket() && !io::is_socket(own.front()->text))
            open->refuse_name("`open` is only for a source that listens", "remove it");
    }

    void read_idle(const YamlNode& idle) {
        idle_ = duration_of(idle);
        if (!max_delay_)
            idle.refuse_name("`idle` lets a watermark move on, and this source has none", "add `max_delay`");
    }

    bool reads_timestamps() const {
        const auto reads = [](const auto& one) { return one && one->uses().variables.contains("time"); };
        return !time_ || reads(time_) || reads(key_);
    }

    io::SourceSpec spec_for(const Needs& read) const {
        return {.name = entries_.name,
                .addresses = endpoint_.addresses,
                .format = endpoint_.format,
                .schema = {shape_.value, read.part_of(shape_.value), zone_},
                .wrapping = endpoint_.wrapping,
                .with_offsets = read.reads("offset") || (read.reads("request") && !is_http()),
                .with_partitions = read.reads("partition"),
                .with_headers = read.reads("headers"),
                .with_times = reads_timestamps(),
                .properties = properties_,
                .range = range_,
                .idle = keeps_time_for_expiry(read) ? idle_for_expiry : idle_,
                .follows = follows_,
                .is_timed_by_arrival = is_timed_by_arrival(),
                .is_open = entries_.find("open") != nullptr && flag_of(*entries_.find("open")),
                .token = http_.token,
                .is_durable = http_.is_durable,
                .with_requests = read.reads("request"),
                .vet = [this](Records& records, Failures& failures) { vet(records, failures); }};
    }

    /// What depends on more than a record itself is found only once its request has been taken.
    void vet(const Records& records, Failures& failures) const {
        const auto is_known = [](const auto& one) {
            return one && std::ranges::none_of(one->uses().variables, find_record_variable);
        };
        if (shape_.table) return;
        if (is_known(time_)) time_->evaluate(Batch(records), failures);
        if (is_known(key_) && key_->can_fail()) key_->evaluate(Batch(records), failures);
    }

    detail::NodeId add_reader(detail::Graph& graph, const Needs& read) const {
        try {
            if (endpoint_.stand_ins != nullptr) return endpoint_.stand_ins->add_source(graph, spec_for(read), shape_);
            return io::add_source(graph, spec_for(read));
        } catch (const Error& error) {
            refuse_endpoint(entries_, "read", error);
        }
    }

    /// A list of files is one partition, and has no headers. In the place of HTTP, each line is a request.
    static void as_one_partition(Batch& batch) {
        auto zeros = std::make_shared<row::Vector>(row::Type(Kind::integer), batch.size);
        std::ranges::fill(zeros->values<std::int64_t>(), 0);
        batch.slots[partition_slot] = std::move(zeros);
        batch.slots[request_slot] = batch.slots[offset_slot];
        batch.slots[headers_slot] = row::all_null(row::Type(Kind::json), batch.size);
    }

    const YamlNode& entries_;
    Endpoint endpoint_;
    connector::kafka::Properties properties_;
    connector::kafka::Range range_;
    HttpEntries http_;
    row::Zone zone_;
    std::optional<Formula> key_;
    std::optional<SourceTime> time_;
    std::optional<Micros> max_delay_;
    std::optional<Micros> idle_;
    bool follows_ = false;
};

}  // namespace

std::unique_ptr<Step> make_source(const YamlNode& entries, Endpoint endpoint, const Types& types) {
    return std::make_unique<Source>(entries, std::move(endpoint), types);
}

}  // namespace keyline::job
