#pragma once

#include "row/vector.hpp"
#include "row/zone.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace keyline::format {

inline constexpr std::size_t most_record_bytes = 64 << 20;
inline constexpr std::size_t most_nesting = 256;

/// Every framer, decoder and encoder may read this many bytes past the end of its input.
inline constexpr std::size_t padding = 64;

/// A framer that counts records gives about this many in a frame.
inline constexpr std::size_t most_frame_records = 4096;

class Registry;

/// A format's name and options, as a job file or a program gives them.
struct Options {
    std::string type = "json";
    std::optional<char> separator;
    std::optional<bool> header;
    std::optional<std::vector<std::string>> nulls;
    std::optional<char> decimal_mark;
    std::string encoding;  // Empty for UTF-8. The bytes are converted before a format sees them.
    std::string pattern;
    std::string decimals;  // How Debezium spells them where no schema says: `base64`, `text`, or empty for either.
    std::string schema_file;
    std::string codec;
    std::string proto_file;
    std::string message;
    std::shared_ptr<Registry> registry;
    bool short_rows = false;  // A row of CSV may end before the header does.
};

/// What a decoder has to know about the file that a chunk comes from, such as its separator and its columns.
struct Layout {
    virtual ~Layout() = default;
};

/// The whole records at the start of some bytes. What lies before `begin` holds none: a byte-order mark, a header.
struct Frame {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::shared_ptr<const Layout> layout;
    /// Set by a format that has no lines. Its records are numbered in their place.
    std::optional<std::uint64_t> records;
    /// The framer has stopped early, and is to be given the rest at once.
    bool has_more = false;
};

/// Cuts one file or stream at the ends of records. This is the only serial part of reading, so it does little.
class Framer {
public:
    virtual ~Framer() = default;

    /// `bytes` start where the last frame ended. A frame ending at 0 asks for more; with `at_end`, it takes all
    /// or has more.
    /// Throws `Error` if the input cannot be read in this format at all. The caller adds the file's name.
    virtual Frame cut(std::string_view bytes, bool at_end) = 0;

    /// What it has learnt from the input up to the end of the last frame. It is stored in checkpoints, and lets a new
    /// framer go on from there.
    virtual std::string save() const { return {}; }
    virtual void restore(std::string_view /*saved*/) {}
};

/// A range of bytes within a chunk.
struct Span {
    std::uint32_t begin = 0;
    std::uint32_t size = 0;
};

struct BadRecord {
    std::uint32_t record = 0;  // Its place in `Decoded::records`.
    std::string reason;        // Such as: field "price" is decimal(10,2), but holds "12.5x"
    Span culprit;              // The text to underline; empty if it is the whole record.
    std::string help;          // A remedy particular to this fault, or empty.
};

struct Decoded {
    row::VectorPtr rows;         // The good records.
    Array<Span> records;         // Every record, good or bad, without its line end.
    std::vector<BadRecord> bad;  // In order.
    /// Set by a format that has no lines: a record as text, in place of its span. It is good while the chunk is.
    std::function<std::string(std::uint32_t record)> show;
};

/// Turns frames into columns. Each shard has its own.
class Decoder {
public:
    virtual ~Decoder() = default;

    /// `chunk` is a frame's bytes from `begin` to `end`, and is never changed.
    /// Strings may point into it, and then keep `owner` alive.
    virtual Decoded decode(std::string_view chunk, const Layout* layout, const std::shared_ptr<const void>& owner) = 0;

    /// For each top-level field of the schema, whether any record so far had it.
    virtual std::vector<bool> fields_seen() const = 0;
};

/// One source's format. Any thread may call these. They must own what they use, as what they make may outlive them.
struct Reader {
    std::function<std::unique_ptr<Framer>()> framer;
    std::function<std::unique_ptr<Decoder>()> decoder;
};

/// Gathers the rows of one file into blocks.
class Packer {
public:
    virtual ~Packer() = default;
    /// Takes whole rows of `Writer::encode`, joined, and appends the blocks that they fill.
    virtual void add(std::string_view rows, Array<char>& out) = 0;
    /// Appends a block of all that it still holds.
    virtual void flush(Array<char>& out) = 0;
};

/// One sink's format. Any thread may call it.
class Writer {
public:
    virtual ~Writer() = default;
    /// What a file starts with.
    virtual std::string header() const { return {}; }
    /// What a run must share with the one whose file it goes on with, as one line of text.
    virtual std::string definition() const { return header().substr(0, header().find_first_of("\r\n")); }
    /// Null if rows are written as they are.
    virtual std::unique_ptr<Packer> packer() const { return nullptr; }
    /// Appends one row to `out` for each value, with its line end. A value that it cannot write is a failure, and an
    /// empty row.
    virtual void encode(const row::Vector& values, ByteRows& out, Failures& failures) const = 0;
};

/// How values are spelled, beyond what their format says.
enum class Dialect : std::uint8_t {
    plain,
    /// Debezium's decimals, dates and timestamps, perhaps within `{schema, payload}`.
    debezium_key,
    /// The same, in records of `after`, `op` and perhaps `before`. `fields_seen` is then about the fields of `after`.
    /// Where a field of `after` cannot hold `debezium_unavailable`, a decoder may add the field `unchanged`: bytes that
    /// are null, or have a 1 for each such field.
    debezium_event,
};

/// What Debezium puts for a large value that has not changed.
inline constexpr std::string_view debezium_unavailable = "__debezium_unavailable_value";

struct Schema {
    /// What each record is checked against. In a file it is a record type.
    row::Type declared;
    /// The top-level fields of `declared` that the decoded rows hold, in the same order.
    row::Type carried;
    /// Of times that have no offset.
    row::Zone zone;
    Dialect dialect = Dialect::plain;
};

/// The format that a path's extension stands for, looking past `.gz` and `.zst`; JSON if it stands for none.
Options options_for_path(std::string_view path);

/// The schema that a format's files always have, as those of `text` do.
std::optional<row::Type> fixed_schema(const Options& options);

/// These throw `Error`, with the remedy, if the format is unknown or its options or the type do not suit it.
std::shared_ptr<const Reader> make_reader(const Options& options, const Schema& schema);
std::shared_ptr<const Writer> make_writer(const Options& options, const row::Type& type);

}  // namespace keyline::format
