#pragma once

#include "connector/cutter.hpp"

#include <keyline/running.hpp>

#include <mutex>

namespace keyline::io {

/// Warns of what is valid in a file, but seldom what its author means: totals or a note below a table, and accents that
/// are characters of their own. It looks only at the ends of each piece.
class TextWatch {
public:
    explicit TextWatch(const format::Options& format);

    /// Takes the pieces of each file in order.
    void see(const connector::Piece& piece, std::string_view file);
    /// Any thread may call it.
    void report(Summary& summary) const;

private:
    void see_last_row(const connector::Piece& piece, std::string_view file);

    const bool is_text_;
    const bool is_csv_;
    mutable std::mutex mutex_;
    std::map<std::string, std::string, std::less<>> footers_;  // The warning about each file's last row so far.
    std::string accents_;
};

}  // namespace keyline::io
