#include "dataflow/graph.hpp"
#include "format/formats.hpp"
#include "io/messages.hpp"
#include "job/flow/vectors.hpp"
#include "job/tests/stand_ins.hpp"
#include "row/time_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace keyline::job {
namespace {

bool spells_lines(const format::Options& format) {
    return format::format_named(format.type).records == format::Format::text_lines;
}

/// The same source, with its keys as JSON and its values as JSON or as the lines of its own format.
io::SourceSpec respelled(io::SourceSpec spec, bool as_lines) {
    if (spec.format.type != "json" && !as_lines) spec.format = {};
    spec.format.encoding.clear();
    spec.format.header.reset();
    if (spec.wrapping.key_format) spec.wrapping.key_format.emplace();
    return spec;
}

/// A line of a log mostly holds `: `, which makes it an entry whose name no schema has.
void refuse_split_line(const YamlNode& value, const io::SourceSpec& spec) {
    if (spec.format.type != "regex" && spec.format.type != "text") return;
    if (value.form != YamlNode::Form::map || value.children.size() != 1) return;
    const YamlNode& entry = value.children.front();
    if (entry.name.find(' ') == std::string::npos || spec.schema.declared.find(entry.name)) return;
    entry.refuse_name("YAML reads this as a field and its value, since it holds `: `", "put the whole line in quotes");
}

std::int64_t whole_number_of(const YamlNode& node) {
    std::int64_t number = 0;
    if (!row::parse_int(node.text, row::Loss::refuse, number)) node.refuse(fmt::format("`{}` is an int", node.name));
    return number;
}

}  // namespace

class GivenSource::Piece final : public dataflow::Chunk {
public:
    Piece(const GivenSource& source, io::MessageDecoding& decoding, Message message)
        : source_(source), decoding_(decoding), message_(std::make_shared<Message>(std::move(message))) {}

    std::size_t bytes() const override { return dataflow::least_record_bytes; }

    Records decode(unsigned shard, std::vector<dataflow::Undecodable>& bad) override {
        const auto body = [](const std::optional<std::string>& text) { return text ? *text : std::string_view(""); };
        const std::array key{body(message_->key)};
        const std::array value{body(message_->value)};
        const std::array no_key{static_cast<std::uint8_t>(!message_->key)};
        const std::array no_value{static_cast<std::uint8_t>(!message_->value)};
        const io::DecodedMessages decoded =
            decoding_.decode(shard, {key, no_key, message_}, {value, no_value, message_});
        for (const format::BadMessage& one : decoded.bad) bad.push_back(io::undecodable(one, value.front()));
        Array<Micros> times;
        if (source_.has_times_) times.push_back(message_->time);
        return decoded.good_records(
            {lone_value(row::Kind::integer, message_->offset), lone_value(row::Kind::integer, message_->partition),
             lone_value<std::string_view>(row::Kind::json, message_->headers),
             lone_value(row::Kind::integer, message_->offset)},
            std::move(times));
    }

    dataflow::Origin origin(std::uint32_t /*index*/) override {
        return {.position = message_->place, .text = message_->value.value_or("")};
    }

private:
    const GivenSource& source_;
    io::MessageDecoding& decoding_;
    std::shared_ptr<const Message> message_;
};

class GivenSource::Reader final : public dataflow::Source {
public:
    explicit Reader(GivenSource& source) : source_(source) {}

    std::shared_ptr<dataflow::Chunk> take() override {
        if (has_ended()) return nullptr;
        Message message = std::move(source_.messages_.front());
        source_.messages_.pop_front();
        std::optional<io::MessageDecoding>& decoding = message.is_line ? lines_ : records_;
        if (!decoding) {
            const io::SourceSpec spec = respelled(source_.spec_, message.is_line);
            decoding.emplace(spec, io::MessageFormats(spec, ""), 1);
        }
        return std::make_shared<Piece>(source_, *decoding, std::move(message));
    }

    bool has_ended() override { return !source_.has_more(); }
    /// So that time holds no source back, and the test alone says which comes first.
    bool is_behind() override { return false; }
    std::string save() override { return {}; }
    bool has_clients() const override { return io::is_socket(source_.spec_.addresses.front()); }
    void report(Summary& summary) const override {
        if (records_) records_->report(summary);
    }

private:
    GivenSource& source_;
    std::optional<io::MessageDecoding> records_;
    std::optional<io::MessageDecoding> lines_;
};

GivenSource::GivenSource(io::SourceSpec spec, const Shape& shape)
    : spec_(std::move(spec)), has_times_(spec_.with_times && shape.has_time()) {
    if (spec_.wrapping.key_format || !io::topic_of(spec_.addresses.front()).empty()) variables_.emplace_back("$key");
    if (has_times_) variables_.emplace_back("$time");
    for (const std::string name : {"offset", "partition", "headers"}) {
        if (shape.variables.contains(name)) variables_.push_back('$' + name);
    }
}

detail::NodeId GivenSource::add_to(detail::Graph& graph) {
    return dataflow::add_node(graph,
                              {.name = spec_.name,
                               .source = {.make = [this](const auto&) { return std::make_unique<Reader>(*this); }},
                               .role = dataflow::Role::source});
}

void GivenSource::give(const YamlNode* records) {
    messages_.clear();
    if (records == nullptr) return;
    // A file's lines count from 1, and the records of a topic or of HTTP from 0.
    const std::string& address = spec_.addresses.front();
    const Message start{.offset = io::topic_of(address).empty() && !address.starts_with("http://") ? 0 : -1};
    for (const YamlNode& item : records->children) {
        messages_.push_back(read(TestRecord(item, variables_), messages_.empty() ? start : messages_.back()));
    }
}

GivenSource::Message GivenSource::read(const TestRecord& record, const Message& last) const {
    Message message{.place = record.item->place(), .time = last.time, .offset = last.offset + 1};
    message.is_line = record.value.form == YamlNode::Form::scalar && !is_null(record.value) &&
                      spec_.schema.declared.kind() == row::Kind::record && spells_lines(spec_.format);
    refuse_split_line(record.value, spec_);
    if (!is_null(record.value)) message.value = message.is_line ? record.value.text : as_json(record.value);
    if (const YamlNode* const key = record.variable("$key"); key != nullptr && !is_null(*key))
        message.key = as_json(*key);
    if (const YamlNode* const offset = record.variable("$offset")) message.offset = whole_number_of(*offset);
    if (const YamlNode* const partition = record.variable("$partition"))
        message.partition = whole_number_of(*partition);
    if (const YamlNode* const headers = record.variable("$headers")) message.headers = as_json(*headers);
    const YamlNode* const time = record.variable("$time");
    if (time != nullptr && !row::parse_timestamp(time->text, spec_.schema.zone, message.time)) {
        time->refuse("`$time` is a timestamp", "write it as `2026-03-01T10:00:00Z`");
    }
    return message;
}

}  // namespace keyline::job
