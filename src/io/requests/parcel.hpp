#pragma once

#include "connector/request_log.hpp"
#include "io/requests/desk.hpp"
#include "io/text/lines.hpp"

#include <map>

namespace keyline::io::requests {

/// The bodies of a group of requests, which are one entry of the log.
struct Parcel {
    /// A chunk has about this much text. Checkpoints count chunks, so it is part of the stored format.
    static constexpr std::size_t piece_bytes = 256 << 10;

    std::size_t size() const { return bodies.size() / 2; }
    std::string_view body(std::size_t request) const { return bodies[2 * request]; }
    void add_body(std::string_view body) {
        bodies.bytes().reserve(bodies.bytes().size() + body.size() + 1 + format::padding);
        bodies.push_back(body);
        bodies.push_back(body.empty() || body.ends_with('\n') ? "" : "\n");
    }
    RequestId id_of(std::size_t request) const { return first_request + request * stride; }

    std::uint64_t append_to(connector::RequestLog& log) const;
    static Parcel from_entry(std::string_view entry);

    Micros arrival = 0;
    std::uint64_t first_offset = 0;
    RequestId first_request = nobody;
    std::uint64_t stride = 1;
    /// Each is followed by a row with the line feed that it lacks, if any, so that many are decoded as one text.
    ByteRows bodies;
    /// Empty, or for each request its `kafka::Header`s.
    ByteRows headers;
};

/// Text that is decoded in one call.
struct Stretch {
    std::string_view text;
    std::shared_ptr<const format::Layout> layout;
    std::uint32_t first_request = 0;
};

/// The records of some stretches.
struct Unpacked {
    std::string text_of(std::uint32_t index) const;

    Records records;
    /// For each record. Calls from the program itself have no texts.
    Array<std::uint32_t> requests;
    Array<std::string_view> texts;
    /// For a format with no lines, by the index of the first record that each shows.
    std::map<std::uint32_t, decltype(format::Decoded::show)> shows;
};

/// What becomes one chunk.
struct Piece {
    std::vector<Stretch> stretches;
    std::size_t bytes = 0;
    std::size_t records = 0;
    /// Only the first is kept from when the parcel was checked, since a large body's records take far more than it.
    std::optional<Unpacked> unpacked;
};

/// A request of which nothing is taken.
struct Refusal {
    std::string reason;
    std::string body;  // Its start.
};

/// Turns the parcels of one source into records. Shards may call it at once, each with its own number.
class Unpacker {
public:
    struct Checked {
        std::vector<Piece> pieces;
        /// For each request.
        Array<std::uint32_t> records;
        std::map<std::size_t, Refusal> refusals;
    };

    Unpacker(const SourceSpec& spec, const TextFormats& formats, std::size_t shards);

    /// Empties each body that has a bad record, so that a request is taken whole or not at all.
    Checked check(unsigned shard, const std::shared_ptr<Parcel>& parcel);
    Unpacked unpack(unsigned shard, const std::shared_ptr<Parcel>& parcel, const Piece& piece);
    void report(Summary& summary) const { decoding_.report(summary); }

private:
    struct Fault {
        std::uint32_t index;
        std::string reason;
    };

    void cut(const Parcel& parcel, std::uint32_t request, std::vector<Piece>& pieces) const;
    void try_all(unsigned shard, const std::shared_ptr<Parcel>& parcel, Checked& checked);
    Unpacked unpack(unsigned shard, const std::shared_ptr<Parcel>& parcel, const Piece& piece,
                    std::vector<Fault>& faults);

    std::shared_ptr<const format::Reader> reader_;
    TextDecoding decoding_;
    decltype(SourceSpec::vet) vet_;
};

}  // namespace keyline::io::requests
