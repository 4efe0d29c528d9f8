#include "io/messages.hpp"

#include "io/faults.hpp"
#include "io/file_schema.hpp"
#include "row/column.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace keyline::io {
namespace {

using row::Kind;
using row::RowColumn;
using row::VectorPtr;

auto for_keys(auto make) {
    try {
        return make();
    } catch (const Error& error) {
        throw Error(std::string(about_key) + error.what());
    }
}

/// A table without a primary key has no message keys, and its rows would replace one another.
void refuse_missing_keys(const format::Messages& keys, const Changes& changes, std::vector<format::BadMessage>& bad) {
    for (std::uint32_t row = 0; row < keys.nulls.size(); ++row) {
        const Operation operation = changes.operation(row);
        if (!keys.is_null(row) || (operation != Operation::upsert && operation != Operation::remove)) continue;
        bad.push_back({.message = row,
                       .reason = "this Debezium event has no key",
                       .help = "give the source a `key` over the columns that identify a row"});
    }
}

Array<std::uint8_t> nulls_of(const row::Vector& values) {
    Array<std::uint8_t> nulls(values.size());
    for (std::size_t row = 0; row < values.size(); ++row) nulls[row] = values.is_null(row) ? 1 : 0;
    return nulls;
}

/// A message that is too long is bad, and its decoder is given a null in its place.
VectorPtr decode_within_limit(format::MessageDecoder& decoder, const format::Messages& messages,
                              std::vector<format::BadMessage>& bad) {
    const auto is_too_long = [](std::string_view body) { return body.size() > format::most_record_bytes; };
    if (std::ranges::none_of(messages.bodies, is_too_long)) return decoder.decode(messages, bad);
    std::vector<std::string_view> bodies(messages.bodies.begin(), messages.bodies.end());
    std::vector<std::uint8_t> nulls(bodies.size());
    for (std::uint32_t message = 0; message < bodies.size(); ++message) {
        nulls[message] = messages.is_null(message) || is_too_long(bodies[message]) ? 1 : 0;
        if (!is_too_long(bodies[message])) continue;
        bad.push_back({message, "the message is over the limit of 64 MiB"});
        bodies[message] = {};
    }
    return decoder.decode({bodies, nulls, messages.owner, messages.header}, bad);
}

}  // namespace

format::Options implied_key_format(const std::optional<row::Type>& key) {
    return {.type = !key || key->kind() == Kind::string ? "text" : "json"};
}

format::Options implied_key_format(const std::optional<row::Type>& key, const format::Options& values,
                                   const std::string& topic) {
    const format::Options registered{.type = values.type, .registry = values.registry};
    const bool is_registered = values.registry && format::own_schema(registered, {topic, true});
    return is_registered ? registered : implied_key_format(key);
}

std::optional<row::Type> own_row_type(const format::Options& values, const std::vector<std::string>& addresses,
                                      Envelope envelope) {
    const std::string topic = topic_of(addresses.front());
    std::optional<row::Type> type = format::own_schema(values, {topic, false});
    if (!type && topic.empty()) type = type_in_file(values, addresses);
    if (!type || envelope != Envelope::debezium) return type;
    const auto after = type->find("after");
    if (!after) throw Error(fmt::format("the values are {}, which is no Debezium event", type->to_string()));
    return type->fields()[*after].type;
}

MessageFormats::MessageFormats(const SourceSpec& spec, const std::string& topic)
    : values(format::make_message_reader(spec.format, envelope_schema(spec.schema, spec.wrapping), {topic, false})) {
    const Wrapping& wrapping = spec.wrapping;
    if (!topic.empty() && !spec.format.encoding.empty()) throw Error("the text of a topic is UTF-8; remove `encoding`");
    if (!wrapping.key_format) return;
    if (const std::string& encoding = wrapping.key_format->encoding;
        !encoding.empty() && encoding != spec.format.encoding) {
        throw Error("a line has one `encoding`, which is that of `value_format`");
    }
    const auto dialect =
        wrapping.envelope == Envelope::debezium ? format::Dialect::debezium_key : format::Dialect::plain;
    keys = for_keys([&] {
        return format::make_message_reader(
            *wrapping.key_format, {wrapping.key_type, wrapping.key_type, spec.schema.zone, dialect}, {topic, true});
    });
}

Records DecodedMessages::good_records(std::vector<VectorPtr> variables, Array<Micros> times) const {
    variables.insert(variables.begin(), values);
    Records records{values->size(), std::make_unique<RowColumn>(std::move(variables)),
                    keys ? RowColumn::of(keys) : nullptr, std::move(times)};
    if (bad.empty()) return records;
    Array<std::uint32_t> good;
    auto next_bad = bad.begin();
    for (std::uint32_t row = 0; row < records.size; ++row) {
        if (next_bad != bad.end() && next_bad->message == row) {
            ++next_bad;
        } else {
            good.push_back(row);
        }
    }
    return {good.size(), records.values->copy(good), keys ? records.keys->copy(good) : nullptr,
            records.times.empty() ? Array<Micros>() : detail::gather(records.times, good)};
}

MessageDecoding::MessageDecoding(const SourceSpec& spec, const MessageFormats& formats, std::size_t shards)
    : wrapping_(spec.wrapping), decoders_(shards), fields_(spec) {
    for (Decoders& decoders : decoders_) decoders = {formats.keys ? formats.keys() : nullptr, formats.values()};
}

format::Wants MessageDecoding::wants(const format::Messages& keys, const format::Messages& values) const {
    format::Wants wants;
    if (decoders_.front().keys) decoders_.front().keys->find_wants(keys, wants);
    decoders_.front().values->find_wants(values, wants);
    return wants;
}

DecodedMessages MessageDecoding::decode(unsigned shard, const format::Messages& keys, const format::Messages& values,
                                        std::vector<format::BadMessage> bad) {
    Decoders& decoders = decoders_[shard];
    const std::size_t found_before = bad.size();
    DecodedMessages decoded{.bad = std::move(bad)};
    if (decoders.keys) decoded.keys = decode_within_limit(*decoders.keys, keys, decoded.bad);
    for (format::BadMessage& one : std::span(decoded.bad).subspan(found_before)) one.reason.insert(0, about_key);

    const VectorPtr opened = decode_within_limit(*decoders.values, values, decoded.bad);
    if (std::cmp_less(std::ranges::count(opened->nulls(), 1), opened->size()))
        fields_.note(decoders.values->fields_seen());
    Failures failures;
    decoded.values = open_envelope(opened, wrapping_, failures);
    for (Failure& failure : failures) decoded.bad.push_back({failure.row, std::move(failure.reason)});
    if (wrapping_.envelope == Envelope::debezium && decoders.keys && !wrapping_.keyed_by_row) {
        refuse_missing_keys(keys, Changes::in(*decoded.values), decoded.bad);
    }
    keep_first_faults(decoded.bad, &format::BadMessage::message);
    return decoded;
}

dataflow::Undecodable undecodable(const format::BadMessage& bad, std::string_view shown) {
    dataflow::Undecodable result{bad.message, {.message = bad.reason, .help = bad.help}};
    if (!bad.culprit.empty() && format::lies_within(bad.culprit, shown)) {
        result.why.culprit_begin = bad.culprit.data() - shown.data();
        result.why.culprit_size = bad.culprit.size();
    }
    return result;
}

MessageEncoding::MessageEncoding(const SinkSpec& spec, const std::string& topic)
    : envelope_(spec.wrapping.envelope),
      values_(format::make_message_writer(spec.format, envelope_type(spec.type, envelope_), {topic, false})) {
    const row::Type& key = spec.wrapping.key_type;
    if (key.kind() == Kind::null) return;
    keys_ = for_keys([&] {
        return format::make_message_writer(spec.wrapping.key_format.value_or(implied_key_format(key)), key,
                                           {topic, true});
    });
}

void MessageEncoding::open() const {
    if (keys_) keys_->open();
    values_->open();
}

EncodedMessages MessageEncoding::encode(const Records& records, Failures& failures) const {
    EncodedMessages messages;
    if (keys_) {
        const row::Vector& keys = *RowColumn::in(records.keys).vectors.front();
        keys_->encode(keys, messages.keys, failures);
        for (Failure& failure : failures) failure.reason.insert(0, about_key);
        messages.null_keys = nulls_of(keys);
    } else {
        messages.null_keys.resize(records.size);
        std::ranges::fill(messages.null_keys, 1);
        for (std::size_t row = 0; row < records.size; ++row) messages.keys.end_row();
    }
    const VectorPtr values = seal_envelope(RowColumn::in(records.values).vectors.front(), envelope_);
    values_->encode(*values, messages.values, failures);
    messages.null_values = nulls_of(*values);
    keep_first_faults(failures, &Failure::row);
    return messages;
}

}  // namespace keyline::io
