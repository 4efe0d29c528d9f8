#pragma once

#include "dataflow/source.hpp"
#include "format/message.hpp"
#include "io/endpoints.hpp"
#include "io/field_watch.hpp"

/// Between a front end's records and messages with a key and a value, for every transport. A transport moves bytes;
/// formats, tombstones and envelopes are dealt with here.
namespace keyline::io {

/// How one source reads its messages. Make it when the source is added to a graph; copies share nothing that changes.
struct MessageFormats {
    /// Throws `Error` if a format does not suit its type. `topic` is empty if the transport has none.
    MessageFormats(const SourceSpec& spec, const std::string& topic);

    format::MessageReader keys;  // Unset if they are not read.
    format::MessageReader values;
};

struct DecodedMessages {
    /// What a chunk gives: the good records. `variables` are the transport's own vectors, such as offsets, which
    /// follow the value in the `row::RowColumn`. They and `times` have a row for every message, or are unset.
    Records good_records(std::vector<row::VectorPtr> variables, Array<Micros> times = {}) const;

    /// A row for every message. Under an envelope, the values are `Changes`.
    row::VectorPtr keys;  // Unset without a `key_format`.
    row::VectorPtr values;
    /// In order, each once.
    std::vector<format::BadMessage> bad;
};

/// Decodes the messages of one source in one run.
class MessageDecoding {
public:
    /// Throws `Outage` if a format's registry does not answer.
    MessageDecoding(const SourceSpec& spec, const MessageFormats& formats, std::size_t shards);

    /// `keys` and `values` are those of the same messages. Shards may call it at once, each with its own number.
    /// `bad` are those that the transport has already found fault with.
    DecodedMessages decode(unsigned shard, const format::Messages& keys, const format::Messages& values,
                           std::vector<format::BadMessage> bad = {});
    /// What `decode` would have to fetch from a registry for these. Any thread may call it.
    format::Wants wants(const format::Messages& keys, const format::Messages& values) const;
    /// Warns of declared fields that no message had. Any thread may call it.
    void report(Summary& summary) const { fields_.report(summary); }

private:
    struct Decoders {
        std::unique_ptr<format::MessageDecoder> keys;
        std::unique_ptr<format::MessageDecoder> values;
    };

    Wrapping wrapping_;
    std::vector<Decoders> decoders_;
    FieldWatch fields_;
};

/// What a chunk reports of a bad message. `shown` is the memory that its `Origin::text` is copied from, such as its
/// value; the culprit is underlined if it lies in there.
dataflow::Undecodable undecodable(const format::BadMessage& bad, std::string_view shown);

/// One message for each record, also for one that failed.
struct EncodedMessages {
    ByteRows keys;
    ByteRows values;
    /// A byte for each message: 1 if it has no key, or is a tombstone.
    Array<std::uint8_t> null_keys;
    Array<std::uint8_t> null_values;
};

/// Encodes the records of one sink. Any thread may call it.
class MessageEncoding {
public:
    /// Throws `Error` if a format does not suit its type. `topic` is empty if the transport has none.
    MessageEncoding(const SinkSpec& spec, const std::string& topic);

    /// Registers the schemas of formats that have a registry. Throws `Error`.
    void open() const;
    /// Reads the first vectors of the records' values and keys. `failures` must be empty.
    EncodedMessages encode(const Records& records, Failures& failures) const;

private:
    Envelope envelope_;
    std::shared_ptr<const format::MessageWriter> keys_;  // Unset if the records have none.
    std::shared_ptr<const format::MessageWriter> values_;
};

}  // namespace keyline::io
