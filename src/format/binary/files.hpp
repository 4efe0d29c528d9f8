#pragma once

#include "format/binary/wire_type.hpp"

/// Files of binary records that follow one another with no blocks around them.
namespace keyline::format::binary {

/// Where the records of a frame lie.
struct RecordsLayout : Layout {
    Array<Span> records;
    bool last_is_cut_short = false;
};

/// Steps over one record, and gives its bytes. Throws `Fault`.
using RecordFinder = std::function<std::string_view(Cursor& in)>;

/// As `Framer::cut`. Throws `Error` at damage, since no later record can be found.
Frame cut_records(std::string_view bytes, bool at_end, const RecordFinder& find);

/// Decodes frames of `cut_records`.
Decoded decode_records(std::string_view chunk, const RecordsLayout& layout, const WireTypePtr& type, Plan& plan,
                       Columns& columns, const std::shared_ptr<const void>& owner);

/// Takes the batch from `columns`, with a row for each of `decoded.records`. Null records are bad too.
void finish_batch(Columns& columns, Decoded& decoded);

/// As `Writer::encode`, with each record after its length.
void write_sized_rows(const Encoder& encoder, const row::Vector& values, ByteRows& out, Failures& failures);

}  // namespace keyline::format::binary
