#pragma once

#include "connector/cutter.hpp"
#include "dataflow/source.hpp"

namespace keyline::connector {

/// A piece, and where its lines come from.
struct PlacedPiece {
    /// Lines that follow one another in one file or connection.
    struct Passage {
        std::string name;
        std::uint64_t line = 0;
        std::size_t begin = 0;  // In the piece's text.
    };

    static PlacedPiece of_file(Piece piece, std::string name) {
        const std::uint64_t line = piece.line;
        return {std::move(piece), {{std::move(name), line}}};
    }

    Piece piece;
    std::vector<Passage> passages;
    /// Unless it is empty, all the text is one bad record, for this reason.
    std::string fault;
};

/// What makes records of a source's text.
class TextChunks {
public:
    virtual ~TextChunks() = default;

    virtual std::shared_ptr<dataflow::Chunk> wrap(PlacedPiece piece) = 0;
    virtual void report(Summary& summary) const = 0;
};

}  // namespace keyline::connector
