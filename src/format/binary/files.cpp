#include "format/binary/files.hpp"

#include "format/lines.hpp"

namespace keyline::format::binary {

Frame cut_records(std::string_view bytes, bool at_end, const RecordFinder& find) {
    const auto layout = std::make_shared<RecordsLayout>();
    std::size_t end = 0;
    for (Cursor in(bytes); in.left() != 0 && layout->records.size() < most_frame_records;) {
        try {
            const std::string_view record = find(in);
            if (bytes.size() - in.left() == end) damaged("there are bytes after the last record");
            layout->records.push_back(span_between(record.data() - bytes.data(), in.position() - bytes.data()));
            end = bytes.size() - in.left();
        } catch (const Fault&) {
            if (!in.ran_out()) throw;
            if (!at_end) break;
            layout->records.push_back(span_between(std::exchange(end, bytes.size()), bytes.size()));
            layout->last_is_cut_short = true;
            break;
        }
    }
    const std::size_t records = layout->records.size();
    return {.end = end, .layout = layout, .records = records, .has_more = records == most_frame_records};
}

Decoded decode_records(std::string_view chunk, const RecordsLayout& layout, const WireTypePtr& type, Plan& plan,
                       Columns& columns, const std::shared_ptr<const void>& owner) {
    Decoded decoded{.records = layout.records};
    const auto size = static_cast<std::uint32_t>(layout.records.size());
    const std::uint32_t whole = size - (layout.last_is_cut_short ? 1 : 0);
    columns.start(size, owner);
    for (std::uint32_t row = 0; row < whole; ++row) {
        auto bad = read_whole(plan, columns, text_of(chunk, layout.records[row]), row);
        if (bad) decoded.bad.push_back(std::move(*bad));
    }
    if (layout.last_is_cut_short) {
        columns.root().set_null(whole);
        decoded.bad.push_back({whole, "the input ends in the middle of this record"});
    }
    finish_batch(columns, decoded);
    decoded.show = [type, chunk, whole, records = layout.records](std::uint32_t record) {
        const std::string_view bytes = text_of(chunk, records[record]);
        return record == whole ? std::string(bytes) : show(*type, bytes);
    };
    return decoded;
}

void finish_batch(Columns& columns, Decoded& decoded) {
    const row::VectorPtr all = columns.finish(decoded.records.size());
    for (std::uint32_t row = 0; all->may_have_nulls() && row < all->size(); ++row) {
        if (all->is_null(row)) decoded.bad.push_back({row, "the value is a record, but holds null"});
    }
    keep_good_rows(columns.schema(), all->children(), decoded);
}

void write_sized_rows(const Encoder& encoder, const row::Vector& values, ByteRows& out, Failures& failures) {
    write_rows(values.size(), out, failures, [&](std::size_t row, Array<char>& bytes) {
        bytes.push_back(0);
        const std::size_t begin = bytes.size();
        encoder.write(values, row, bytes);
        write_length_before(bytes, begin);
    });
}

}  // namespace keyline::format::binary
