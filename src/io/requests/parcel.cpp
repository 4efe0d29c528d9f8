#include "io/requests/parcel.hpp"

#include "format/lines.hpp"
#include "io/faults.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::io::requests {
namespace {

constexpr std::size_t most_shown_body_bytes = 1 << 20;

void write_row_sizes(Array<char>& out, const ByteRows& rows) {
    stored::write_count(out, rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) stored::write_count(out, rows[row].size());
}

void read_sized_rows(std::string_view& sizes, std::string_view& bytes, ByteRows& rows) {
    for (std::uint64_t left = stored::read_count(sizes); left != 0; --left)
        rows.push_back(stored::read_bytes(bytes, stored::read_count(sizes)));
}

void pad_bodies(Parcel& parcel) {
    Array<char>& bytes = parcel.bodies.bytes();
    bytes.reserve(bytes.size() + format::padding);
    std::fill_n(bytes.end(), format::padding, '\0');
}

void empty_refused(Parcel& parcel, std::map<std::size_t, Refusal>& refusals) {
    Parcel kept;
    for (std::size_t request = 0; request < parcel.size(); ++request) {
        const auto refused = refusals.find(request);
        const std::string_view body = parcel.body(request);
        kept.add_body(refused == refusals.end() ? body : "");
        if (refused != refusals.end() && !body.empty()) refused->second.body = body.substr(0, most_shown_body_bytes);
    }
    parcel.bodies = std::move(kept.bodies);
}

/// Lines that follow those of the last stretch go on in it.
void add_stretch(std::vector<Piece>& pieces, Stretch stretch, const format::Frame& frame) {
    if (pieces.empty() || pieces.back().bytes >= Parcel::piece_bytes) pieces.emplace_back();
    Piece& piece = pieces.back();
    piece.bytes += std::max<std::size_t>(stretch.text.size(), frame.records.value_or(0) * dataflow::least_record_bytes);
    Stretch* const last = piece.stretches.empty() ? nullptr : &piece.stretches.back();
    if (last != nullptr && !last->layout && !stretch.layout && !frame.records &&
        last->text.data() + last->text.size() + (last->text.ends_with('\n') ? 0 : 1) == stretch.text.data()) {
        last->text = {last->text.data(), stretch.text.data() + stretch.text.size()};
    } else {
        piece.stretches.push_back(std::move(stretch));
    }
}

void append_records(Records& all, std::vector<Records>& parts) {
    if (parts.empty()) return;
    all = std::move(parts.front());
    std::vector<Column*> values;
    std::vector<Column*> keys;
    for (const Records& part : std::span(parts).subspan(1)) {
        all.size += part.size;
        values.push_back(part.values.get());
        keys.push_back(part.keys.get());
    }
    if (values.empty()) return;
    all.values->append(values);
    if (all.keys) all.keys->append(keys);
}

}  // namespace

std::uint64_t Parcel::append_to(connector::RequestLog& log) const {
    Array<char> head;
    for (const std::uint64_t number : {stored::zigzag(arrival), first_offset, first_request, stride})
        stored::write_count(head, number);
    Array<char> sizes;
    write_row_sizes(sizes, bodies);
    write_row_sizes(sizes, headers);
    stored::write_text(head, stored::view(sizes));
    return log.append({stored::view(head), bodies.joined(), headers.joined()});
}

Parcel Parcel::from_entry(std::string_view entry) {
    Parcel parcel{stored::unzigzag(stored::read_count(entry)), stored::read_count(entry), stored::read_count(entry),
                  stored::read_count(entry)};
    std::string_view sizes = stored::read_text(entry);
    read_sized_rows(sizes, entry, parcel.bodies);
    read_sized_rows(sizes, entry, parcel.headers);
    return parcel;
}

std::string Unpacked::text_of(std::uint32_t index) const {
    if (shows.empty()) return index < texts.size() ? std::string(texts[index]) : std::string();
    const auto& [first, show] = *std::prev(shows.upper_bound(index));
    return show(index - first);
}

Unpacker::Unpacker(const SourceSpec& spec, const TextFormats& formats, std::size_t shards)
    : reader_(formats.reader), decoding_(spec, formats, shards), vet_(spec.vet) {}

Unpacker::Checked Unpacker::check(unsigned shard, const std::shared_ptr<Parcel>& parcel) {
    Checked checked;
    while (true) {
        const std::size_t refused = checked.refusals.size();
        try_all(shard, parcel, checked);
        if (checked.refusals.size() == refused) return checked;
        empty_refused(*parcel, checked.refusals);
    }
}

void Unpacker::try_all(unsigned shard, const std::shared_ptr<Parcel>& parcel, Checked& checked) {
    pad_bodies(*parcel);
    checked.pieces.clear();
    checked.records.resize(parcel->size());
    std::ranges::fill(checked.records, 0);
    for (std::uint32_t request = 0; request < parcel->size(); ++request) {
        try {
            cut(*parcel, request, checked.pieces);
        } catch (const Error& error) {
            checked.refusals.try_emplace(request, Refusal{fmt::format("the body cannot be read: {}", error.what())});
        }
    }
    for (Piece& piece : checked.pieces) {
        std::vector<Fault> faults;
        Unpacked unpacked = unpack(shard, parcel, piece, faults);
        piece.records = unpacked.requests.size();
        auto fault = faults.begin();
        for (std::uint32_t index = 0; index < piece.records; ++index) {
            const std::uint32_t request = unpacked.requests[index];
            const std::uint32_t number = ++checked.records[request];
            if (fault == faults.end() || fault->index != index) continue;
            if (!checked.refusals.contains(request))
                checked.refusals[request].reason = fmt::format("record {}: {}", number, fault->reason);
            ++fault;
        }
        if (checked.refusals.contains(parcel->size() - 1) && !faults.empty()) return;
        if (&piece == checked.pieces.data()) piece.unpacked = std::move(unpacked);
    }
}

void Unpacker::cut(const Parcel& parcel, std::uint32_t request, std::vector<Piece>& pieces) const {
    std::string_view rest = parcel.body(request);
    if (rest.empty()) return;
    const std::unique_ptr<format::Framer> framer = reader_->framer();
    for (std::size_t shown = Parcel::piece_bytes;;) {
        const bool at_end = shown >= rest.size();
        const format::Frame frame = framer->cut(rest.substr(0, shown), at_end);
        const std::string_view text = rest.substr(frame.begin, frame.end - frame.begin);
        if (!text.empty()) add_stretch(pieces, {text, frame.layout, request}, frame);
        if (at_end && !frame.has_more) return;
        shown = std::min(shown, rest.size()) - frame.end + (frame.has_more ? 0 : Parcel::piece_bytes);
        rest.remove_prefix(frame.end);
    }
}

Unpacked Unpacker::unpack(unsigned shard, const std::shared_ptr<Parcel>& parcel, const Piece& piece) {
    std::vector<Fault> faults;
    Unpacked unpacked = unpack(shard, parcel, piece, faults);
    if (!faults.empty()) throw Error("a request could be read once, but not again: " + faults.front().reason);
    return unpacked;
}

Unpacked Unpacker::unpack(unsigned shard, const std::shared_ptr<Parcel>& parcel, const Piece& piece,
                          std::vector<Fault>& faults) {
    Unpacked unpacked;
    std::vector<Records> parts;
    for (const Stretch& stretch : piece.stretches) {
        TextDecoding::Decoded decoded = decoding_.decode(shard, stretch.text, stretch.layout.get(), parcel);
        const auto first = static_cast<std::uint32_t>(unpacked.requests.size());
        std::uint32_t request = stretch.first_request;
        for (const format::Span span : decoded.records) {
            const std::string_view text = decoded.show ? stretch.text : format::text_of(stretch.text, span);
            while (!stretch.layout && text.data() >= std::to_address(parcel->body(request).end())) ++request;
            unpacked.requests.push_back(request);
            unpacked.texts.push_back(text);
        }
        for (dataflow::Undecodable& bad : decoded.bad)
            faults.push_back({first + bad.index, std::move(bad.why.message)});
        if (decoded.show) unpacked.shows[first] = std::move(decoded.show);
        if (decoded.good.size != 0) parts.push_back(std::move(decoded.good));
    }
    if (!faults.empty()) return unpacked;
    append_records(unpacked.records, parts);
    Failures failures;
    if (vet_ && unpacked.records.size != 0) vet_(unpacked.records, failures);
    for (Failure& failure : failures) faults.push_back({failure.row, std::move(failure.reason)});
    keep_first_faults(faults, &Fault::index);
    return unpacked;
}

}  // namespace keyline::io::requests
