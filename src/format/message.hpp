#pragma once

#include "format/format.hpp"

#include <functional>
#include <map>

/// Formats for transports that deliver whole messages, such as the keys or the values of a topic. Each message is one
/// value of any type, with no line end and no header line.
namespace keyline::format {

/// The keys, or the values, of a batch of messages. Unlike a file's chunks, they have no padding behind them.
struct Messages {
    std::size_t size() const { return bodies.size(); }
    bool is_null(std::size_t message) const { return !nulls.empty() && nulls[message] != 0; }

    std::span<const std::string_view> bodies;
    /// 1 where there is no key, or for a tombstone. It may be empty if there is none such.
    std::span<const std::uint8_t> nulls;
    /// Keeps the bodies alive.
    std::shared_ptr<const void> owner;
    /// The last header of this name that a message has. Unset if the transport has no headers.
    std::function<std::optional<std::string_view>(std::size_t message, std::string_view name)> header;
};

struct BadMessage {
    std::uint32_t message = 0;
    std::string reason;
    std::string_view culprit;  // Within its body; empty if it is all of it.
    std::string help;
};

/// Whether `part` points into `whole`.
inline bool lies_within(std::string_view part, std::string_view whole) {
    const std::less_equal<> at_most;
    return at_most(whole.data(), part.data()) && at_most(part.data() + part.size(), whole.data() + whole.size());
}

/// Whose messages they are. A registry files their schema under `TOPIC-key` or `TOPIC-value`.
struct Subject {
    std::string topic;  // Empty if the transport has no topics.
    bool is_key = false;
};

/// What has to be fetched before some messages can be decoded, each once. A call blocks, and may throw `Outage`.
using Wants = std::map<std::string, std::function<void()>>;

/// Turns messages into a column. Each shard has its own.
class MessageDecoder {
public:
    virtual ~MessageDecoder() = default;

    /// One row of `Schema::carried` for each message. That of a null message is null. That of a bad one may be any
    /// value; it is appended to `bad`, in any order, and its first entry counts. Strings may point into the bodies, and
    /// then keep their owner alive.
    virtual row::VectorPtr decode(const Messages& messages, std::vector<BadMessage>& bad) = 0;

    /// Adds what `decode` would have to fetch itself. Any thread may call it at any time.
    virtual void find_wants(const Messages& /*messages*/, Wants& /*wants*/) const {}

    /// For each top-level field, whether any message so far had it. Empty if the format cannot tell.
    virtual std::vector<bool> fields_seen() const { return {}; }
};

/// Any thread may call it. It owns what its decoders share, and they may outlive it. The first call may ask a
/// registry, and throw `Error`.
using MessageReader = std::function<std::unique_ptr<MessageDecoder>()>;

/// Any thread may call it.
class MessageWriter {
public:
    virtual ~MessageWriter() = default;
    /// Registers its schema, if it has a registry and has not yet. Blocks, and throws `Error`.
    virtual void open() const {}
    /// Appends one row to `out` for each value. That of a null is empty, and the caller sends a null in its place.
    /// A value that it cannot write is a failure, and an empty row.
    virtual void encode(const row::Vector& values, ByteRows& out, Failures& failures) const = 0;
};

/// The type of the messages where the job gives none: the format's own, or that of its schema file or registry. Empty
/// if it has none, as when a registry lacks the subject. Throws `Error` if it cannot find out.
std::optional<row::Type> own_schema(const Options& options, const Subject& subject);

/// These throw `Error`, with the remedy, if the format is unknown or its options or the type do not suit it.
/// `schema.declared` may be any type. Unless it is a record, `schema.carried` is the same.
MessageReader make_message_reader(const Options& options, const Schema& schema, const Subject& subject);
std::shared_ptr<const MessageWriter> make_message_writer(const Options& options, const row::Type& type,
                                                         const Subject& subject);

/// The `carried` fields of records of the declared type. Any other type is returned as it is.
row::VectorPtr carried_part(const row::VectorPtr& declared, const row::Type& carried);

}  // namespace keyline::format
