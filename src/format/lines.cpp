#include "format/lines.hpp"

#include "format/byte_finder.hpp"
#include "row/number_text.hpp"

#include <algorithm>

namespace keyline::format {
namespace {

/// Such a file would pass for one long line.
void refuse_bare_returns(std::string_view start) {
    if (start.find('\n') != start.npos || row::trimmed(start).find('\r') == start.npos) return;
    throw Error("its lines end in a carriage return alone; convert them, as with `tr '\\r' '\\n'`");
}

}  // namespace

Frame LineFramer::cut(std::string_view bytes, bool at_end) {
    if (!at_start_) return cut_text(bytes, at_end);
    constexpr std::string_view mark = "\xef\xbb\xbf";
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
        throw Error("it is in UTF-16; add `encoding: utf-16` to the format's options");
    }
    const bool may_be_a_mark =
        bytes.size() < mark.size() && (mark.starts_with(bytes) || bytes == "\xff" || bytes == "\xfe");
    if (may_be_a_mark && !at_end) return {};
    const std::size_t skipped = bytes.starts_with(mark) ? mark.size() : 0;
    Frame frame = cut_text(bytes.substr(skipped), at_end);
    if (frame.end == 0 && !at_end) return {};
    at_start_ = false;
    frame.begin += skipped;
    frame.end += skipped;
    return frame;
}

Frame LineFramer::cut_text(std::string_view bytes, bool at_end) {
    if (at_start_ && (at_end || bytes.size() >= most_probed_bytes))
        refuse_bare_returns(bytes.substr(0, most_probed_bytes));
    std::size_t end = at_end ? bytes.size() : 0;
    if (!at_end && searched_ < bytes.size()) {
        const void* const found = memrchr(bytes.data() + searched_, '\n', bytes.size() - searched_);
        if (found != nullptr) end = static_cast<const char*>(found) + 1 - bytes.data();
    }
    searched_ = bytes.size() - end;
    return {.end = end};
}

Array<Span> split_lines(std::string_view chunk, BlankLines blanks) {
    Array<Span> lines;
    lines.reserve(chunk.size() / 64);
    ByteFinder<1> ends(chunk, 0, {'\n'});
    for (std::size_t begin = 0; begin < chunk.size();) {
        const std::size_t end = ends.next();
        const Span line = span_between(begin, end > begin && chunk[end - 1] == '\r' ? end - 1 : end);
        if (chunk[begin] > ' ' || blanks == BlankLines::keep || !row::trimmed(text_of(chunk, line)).empty()) {
            lines.push_back(line);
        }
        begin = end + 1;
    }
    return lines;
}

void keep_good_rows(const Schema& schema, std::span<const row::VectorPtr> columns, Decoded& decoded) {
    std::vector<row::VectorPtr> carried;
    carried.reserve(schema.carried.fields().size());
    const auto declared = schema.declared.fields();
    for (std::size_t field = 0; field < declared.size() && carried.size() < schema.carried.fields().size(); ++field) {
        if (declared[field].name == schema.carried.fields()[carried.size()].name) carried.push_back(columns[field]);
    }
    decoded.rows = row::make_record(schema.carried, decoded.records.size(), std::move(carried));
    drop_bad_rows(decoded);
}

void drop_bad_rows(Decoded& decoded) {
    std::vector<BadRecord>& bad = decoded.bad;
    if (bad.empty()) return;

    std::vector<BadRecord*> first_fault(decoded.records.size());
    for (auto fault = bad.rbegin(); fault != bad.rend(); ++fault) first_fault[fault->record] = &*fault;
    std::vector<BadRecord> in_order;
    Array<std::uint32_t> good;
    for (std::uint32_t record = 0; record < first_fault.size(); ++record) {
        if (first_fault[record] == nullptr) {
            good.push_back(record);
        } else {
            in_order.push_back(std::move(*first_fault[record]));
        }
    }
    bad = std::move(in_order);
    decoded.rows = row::take(*decoded.rows, good);
}

}  // namespace keyline::format
