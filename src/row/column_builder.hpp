#pragma once

#include "row/time_pattern.hpp"
#include "row/time_text.hpp"
#include "row/words.hpp"

namespace keyline::row {

/// Why a value does not fit its type, and the remedy if there is a particular one.
struct Misfit {
    std::string reason;
    std::string help;
};

/// Fills one vector after another from text. A row may be set again. Lists and records get their children elsewhere.
class ColumnBuilder {
public:
    ColumnBuilder(Type type, Zone zone, Loss loss);

    const Type& type() const { return type_; }
    Kind kind() const { return type_.kind(); }

    /// Begins a vector with room for this many rows.
    void start(std::size_t rows);
    void grow(std::size_t rows);
    std::size_t room() const { return nulls_.size(); }
    Arena& arena() { return vector_->arena(); }

    template <class T>
    void set(std::size_t row, T value) {
        at<T>(row) = value;
        set_present(row);
    }
    void set_present(std::size_t row) { nulls_[row] = false; }
    void set_null(std::size_t row) {
        nulls_[row] = true;
        has_nulls_ = true;
    }

    /// Sets an int or an epoch time from nothing but digits, or gives up. It may read seven bytes past `text`.
    bool parse_digits(std::size_t row, std::string_view text) {
        std::int64_t number = 0;
        if (unit_ == 0 || !words::parse_digits(text, number) || number > most_units_) return false;
        set(row, number * unit_);
        return true;
    }

    /// Sets a scalar from its text, if it fits. A string points into `text`.
    bool parse(std::size_t row, std::string_view text);

    /// The first `rows` rows, each of which has been set. Strings may point into `owner`.
    std::shared_ptr<Vector> finish(std::size_t rows, const std::shared_ptr<const void>& owner);

    /// Explains why `text` does not fit the field `name`, which is empty for a value that is not a field.
    Misfit misfit(std::string_view name, std::string_view text, bool show_quotes) const;

private:
    template <class T>
    T& at(std::size_t row) {
        assert(row < room());
        return static_cast<T*>(values_)[row];
    }

    bool read_timestamp(std::string_view text, std::int64_t& micros) const;
    bool read_date(std::string_view text, std::int64_t& days) const;
    std::string help_for(std::string_view text) const;

    Type type_;
    Zone zone_;
    Loss loss_;
    std::optional<int> epoch_decimals_;
    std::optional<TimePattern> pattern_;
    std::int64_t unit_ = 0;  // What one is worth in `parse_digits`; 0 if digits are not such a count.
    std::int64_t most_units_ = 0;

    std::shared_ptr<Vector> vector_;
    void* values_ = nullptr;  // Of `vector_`.
    Array<bool> nulls_;       // Unlike a byte, a bool cannot alias what the caller holds in registers.
    bool has_nulls_ = false;
};

/// The start of some UTF-8 text, short and on one line, to quote in a message.
std::string excerpt(std::string_view text);

}  // namespace keyline::row
