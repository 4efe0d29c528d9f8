#pragma once

#include "cli/init/sample.hpp"
#include "cli/init/scalar_tally.hpp"

namespace keyline::cli::init {

/// Reads every cell of a sample as a string, by the format's own reader, to find what the columns hold.
class ColumnSurvey {
public:
    ColumnSurvey(const Sample& sample, const format::Options& format, std::vector<std::string> names);

    /// Whether some rows of CSV lack their last cells, and are no notes.
    bool has_short_rows() const { return has_short_rows_; }
    /// Leaves the last column out if it never has a value and the sample is whole, and says whether it did.
    bool drop_last_if_empty();

    /// Gives the draft its schema, and its format a decimal mark and the spellings of null.
    void conclude(Draft& draft) const;

private:
    void add(const format::Decoded& decoded, std::string_view chunk, const format::Layout* layout);
    Setting setting(const format::Options& format) const;
    void choose_nulls(std::vector<Guess>& guesses, Draft& draft) const;

    std::vector<std::string> names_;
    std::vector<ScalarTally> columns_;
    std::size_t used_columns_ = 0;  // Up to the last that has had a value.
    bool is_whole_ = true;
    bool has_rows_ = false;
    bool has_short_rows_ = false;
};

}  // namespace keyline::cli::init
