#pragma once

#include "format/binary/scalar.hpp"
#include "format/format.hpp"
#include "row/json_node.hpp"
#include "row/json_reader.hpp"

namespace keyline::format::binary {

/// One place in the declared type, with its column.
using Place = row::JsonNode;

/// The columns that one decoder fills, batch after batch. What sets a value throws `Fault` if it does not fit.
class Columns {
public:
    explicit Columns(const Schema& schema);

    Place& root() { return root_; }
    const Schema& schema() const { return schema_; }
    const row::Zone& zone() const { return schema_.zone; }
    /// False for a top-level field that nothing reads, and which need not be set.
    bool is_carried(const Place& place) const;

    /// Strings may point into what `owner` holds.
    void start(std::size_t rows, std::shared_ptr<const void> owner);
    void reserve(std::size_t rows) {
        if (rows > root_.column.room()) root_.grow(rows);
    }
    /// A vector of the declared type, in which only what is carried may be looked at.
    row::VectorPtr finish(std::size_t rows);
    /// For each top-level field, or each of a Debezium event's row, whether a writer's schema had it.
    std::vector<bool> fields_seen() const;

    /// A copy that lives as long as the batch.
    std::string_view keep(std::string_view bytes) { return kept_->arena.copy(bytes); }
    /// Empty room for text on its way to `set_json`.
    Array<char>& scratch() {
        scratch_.clear();
        return scratch_;
    }

    /// The text of `value` must live as long as the batch.
    [[gnu::always_inline]] void set(Place& place, std::size_t row, const Scalar& value) {
        if (value.kind != place.column.kind()) return convert(place, row, value);
        switch (value.kind) {
            case row::Kind::integer:
            case row::Kind::date:
            case row::Kind::timestamp: return place.column.set(row, static_cast<std::int64_t>(value.number));
            case row::Kind::boolean: return place.column.set(row, static_cast<std::uint8_t>(value.number));
            case row::Kind::floating: return place.column.set(row, value.real);
            case row::Kind::string: return set_string(place, row, value.text);
            case row::Kind::bytes: return place.column.set(row, value.text);
            default: return convert(place, row, value);
        }
    }

    [[gnu::always_inline]] static void set_string(Place& place, std::size_t row, std::string_view text) {
        const auto beyond_ascii = [](row::words::Word word) { return word & row::words::repeated(0x80); };
        if (row::words::any_of(text, beyond_ascii)) check_utf8(place, text);
        place.column.set(row, text);
    }

    /// Sets the minified JSON in `scratch`, or else refuses it if the place is not for JSON.
    void set_json(Place& place, std::size_t row);

private:
    struct Kept {
        std::shared_ptr<const void> owner;
        Arena arena;
    };

    void convert(Place& place, std::size_t row, const Scalar& value);
    void set_json_text(Place& place, std::size_t row, std::string_view text);
    static void check_utf8(const Place& place, std::string_view text);

    Schema schema_;
    Place root_;
    std::shared_ptr<Kept> kept_;
    Array<char> scratch_;
    std::optional<row::JsonReader> json_;
};

/// For each of a writer's fields, given its name and then its aliases, the child of `record` that it goes to, or null.
/// A name matches exactly, else ignoring case, and no child is given twice.
std::vector<Place*> match_fields(Place& record, const std::vector<std::vector<std::string_view>>& names);

}  // namespace keyline::format::binary
