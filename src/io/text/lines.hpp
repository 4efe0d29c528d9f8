#pragma once

#include "io/messages.hpp"

/// Records as the text of a file or a socket: values in a format that frames them, or keyed lines, each of which is a
/// message: key, separator, value.
namespace keyline::io {

bool has_lines(const format::Options& values, const Wrapping& wrapping);

/// How one source reads its text. Make it when the source is added to a graph.
struct TextFormats {
    /// Throws `Error` if a format does not suit its type.
    explicit TextFormats(const SourceSpec& spec);

    /// Frames the text. It also decodes it, unless the lines are keyed.
    std::shared_ptr<const format::Reader> reader;
    std::optional<MessageFormats> keyed;
};

/// Decodes the frames of one source in one run.
class TextDecoding {
public:
    struct Decoded {
        Records good;
        Array<format::Span> records;  // Good and bad.
        std::vector<dataflow::Undecodable> bad;
        decltype(format::Decoded::show) show;
    };

    TextDecoding(const SourceSpec& spec, TextFormats formats, std::size_t shards);

    /// As `format::Decoder::decode`. Shards may call it at once, each with its own number.
    Decoded decode(unsigned shard, std::string_view chunk, const format::Layout* layout,
                   const std::shared_ptr<const void>& owner);
    /// Warns of declared fields that no record had. Any thread may call it.
    void report(Summary& summary) const;

private:
    Decoded decode_keyed(unsigned shard, std::string_view chunk, const std::shared_ptr<const void>& owner);

    Wrapping wrapping_;
    row::Type carried_;
    std::shared_ptr<const format::Reader> reader_;
    std::vector<std::unique_ptr<format::Decoder>> decoders_;
    FieldWatch fields_;
    std::optional<MessageDecoding> keyed_;
};

/// Encodes the records of one sink as text. Any thread may call it.
class TextEncoding {
public:
    /// Throws `Error` if a format does not suit its type.
    explicit TextEncoding(const SinkSpec& spec);

    std::string header() const { return writer_ ? writer_->header() : std::string(); }
    /// Null for keyed lines.
    const std::shared_ptr<const format::Writer>& writer() const { return writer_; }
    /// As `format::Writer::encode`.
    void encode(const Records& records, ByteRows& out, Failures& failures) const;

private:
    std::string_view why_unwritable(const EncodedMessages& messages, std::size_t row) const;

    Wrapping wrapping_;
    std::shared_ptr<const format::Writer> writer_;
    std::optional<MessageEncoding> keyed_;
};

}  // namespace keyline::io
