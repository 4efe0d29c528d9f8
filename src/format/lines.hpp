#pragma once

#include "format/format.hpp"

/// What the formats that are lines of UTF-8 text share.
namespace keyline::format {

/// A framer decides how a file is laid out from at most this much of its start.
inline constexpr std::size_t most_probed_bytes = 1 << 20;

inline constexpr std::string_view encoding_help =
    "if the file is in another encoding, name it among the format's options, as in `encoding: windows-1252`";

/// Steps over a byte-order mark, and cuts after the last line feed unless `cut_text` knows better.
class LineFramer : public Framer {
public:
    Frame cut(std::string_view bytes, bool at_end) final;
    std::string save() const final { return at_start_ ? std::string() : '+' + save_text(); }
    void restore(std::string_view saved) final {
        at_start_ = saved.empty();
        if (!at_start_) restore_text(saved.substr(1));
    }

protected:
    /// As `cut`. After a frame that ends at 0, the same bytes come again with more behind them.
    virtual Frame cut_text(std::string_view bytes, bool at_end);
    virtual std::string save_text() const { return {}; }
    virtual void restore_text(std::string_view /*saved*/) {}

private:
    bool at_start_ = true;
    std::size_t searched_ = 0;
};

enum class BlankLines : std::uint8_t { keep, skip };

/// The lines of a padded chunk, without LF or CRLF.
Array<Span> split_lines(std::string_view chunk, BlankLines blanks);

inline std::string_view text_of(std::string_view chunk, Span span) { return {chunk.data() + span.begin, span.size}; }

inline Span span_between(std::size_t begin, std::size_t end) {
    return {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end - begin)};
}

/// Where `part` lies in `chunk`; an empty span if it is empty.
inline Span span_of(std::string_view chunk, std::string_view part) {
    return part.empty() ? Span{} : span_between(part.data() - chunk.data(), part.data() + part.size() - chunk.data());
}

/// Sets `decoded.rows` from a column per declared field with a row per record, leaving out the bad records and the
/// fields that are not carried. Of a record's faults, the one added first is kept.
void keep_good_rows(const Schema& schema, std::span<const row::VectorPtr> columns, Decoded& decoded);

/// The same where `decoded.rows` has a row per record.
void drop_bad_rows(Decoded& decoded);

}  // namespace keyline::format
