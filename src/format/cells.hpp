#pragma once

#include "format/format.hpp"

namespace keyline::format {

/// The text of one value within a chunk, without its quotes.
struct Cell {
    enum Form : std::uint32_t {
        bare,
        quoted,   // In a string column, never null.
        doubled,  // Quoted, with `""` for a quote.
    };

    std::uint32_t begin = 0;
    std::uint32_t size : 30 = 0;
    Form form : 2 = bare;

    static Cell between(std::size_t begin, std::size_t end, Form form) {
        return {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end - begin), form};
    }
};

/// A cell's text. Only a doubled one is copied to `arena`.
std::string_view text_of(std::string_view chunk, Cell cell, Arena& arena);

/// Whether a cell that is not empty spells null in a column of this kind.
bool spells_null(std::string_view text, row::Kind kind, const Options& options);

/// `width` cells for each record, and the column of each declared field.
struct Table {
    std::span<const Cell> cells;
    std::size_t width;
    std::span<const std::size_t> columns;
};

/// A decoder for formats that split a record into cells of text.
class CellDecoder : public Decoder {
public:
    CellDecoder(Options options, Schema schema);
    ~CellDecoder() override;

    Decoded decode(std::string_view chunk, const Layout* layout, const std::shared_ptr<const void>& owner) final;
    std::vector<bool> fields_seen() const final;

private:
    class FieldConverter;

    /// Fills in `decoded.records`. A record that cannot be split goes to `decoded.bad`, and has empty cells.
    virtual Table split(std::string_view chunk, const Layout* layout, Decoded& decoded) = 0;

    Options options_;
    Schema schema_;
    std::vector<std::unique_ptr<FieldConverter>> fields_;
};

}  // namespace keyline::format
