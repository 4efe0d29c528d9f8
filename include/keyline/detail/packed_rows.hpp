#pragma once

#include <keyline/detail/column.hpp>

#include <vector>

namespace keyline::detail {

/// The values of operators that keep records without knowing their types. A front end packs its records in a transform
/// before such an operator, and unpacks the results in one after it. All batches of one stream have as many parts and
/// riders.
class PackedRows final : public Column {
public:
    enum Tag : std::uint8_t {
        plain = 0,

        // On input.
        matches_nothing = 1,  // Its key is null.
        clears = 2,           // It deletes every row of its table.

        // On output.
        from_right = 1,      // A join's result that a record of the right side gave.
        follows_change = 1,  // Something that a lookup reads has changed since its result before this.

        reports = 1,  // The last of its moves completes a sliding window.
    };

    static constexpr std::uint32_t no_rider = UINT32_MAX;

    explicit PackedRows(std::size_t part_count = 1) : parts(part_count) {}

    static PackedRows& in(const ColumnPtr& column) { return static_cast<PackedRows&>(*column); }

    std::uint8_t tag(std::size_t row) const { return tags.empty() ? std::uint8_t{plain} : tags[row]; }
    /// The row's place in `riders`, or `no_rider`.
    std::uint32_t rider(std::size_t row) const {
        return !rider_of.empty() ? rider_of[row] : riders.empty() ? no_rider : static_cast<std::uint32_t>(row);
    }

    ColumnPtr copy(Rows rows) const override;
    ColumnPtr take(Rows rows) override;
    void append(std::span<Column* const> others) override;

    /// Each has every row. A packed record is never empty, so an empty one is absent.
    std::vector<ByteRows> parts;
    /// One for each row, which is how the column knows its size if it has no parts. Else it may be empty if all are
    /// plain.
    Array<std::uint8_t> tags;
    /// Columns of the front end that pass through unpacked, from a record to the results that it gives at once. They
    /// have just the rows that have a rider, in order, and are left out if none has.
    std::vector<ColumnPtr> riders;
    /// Empty if every row has a rider, or none.
    Array<std::uint32_t> rider_of;
};

/// The left and the right row that a key's stored state gives in a join of tables by key. An absent one is empty.
std::pair<std::string_view, std::string_view> sides_of_key(std::string_view state);

}  // namespace keyline::detail
