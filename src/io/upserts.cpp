#include "io/upserts.hpp"

#include "io/faults.hpp"
#include "row/key.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace keyline::io {
namespace {

using row::Vector;

std::size_t null_parts(const Vector& keys, std::size_t row) {
    if (keys.type().kind() != row::Kind::record) return keys.is_null(row) ? 1 : 0;
    return std::ranges::count_if(keys.children(), [row](const row::VectorPtr& part) { return part->is_null(row); });
}

/// Says what each change does to a table that is keyed by its rows.
class RowKeys {
public:
    RowKeys(const Changes& changes, const Vector& keys, const Vector& old_keys)
        : before_(*changes.before), keys_(keys), old_keys_(old_keys) {}

    /// An old row is often partial, so only a whole key in it shows a change.
    bool has_moved(std::size_t row) {
        if (before_.is_null(row) || null_parts(old_keys_, row) != 0) return false;
        bytes_.clear();
        row::write_key(keys_, row, bytes_);
        const std::size_t middle = bytes_.size();
        row::write_key(old_keys_, row, bytes_);
        return !std::equal(bytes_.begin(), bytes_.begin() + middle, bytes_.begin() + middle, bytes_.end());
    }

    bool has_old_key(std::size_t row) const {
        return !before_.is_null(row) &&
               null_parts(old_keys_, row) < std::max<std::size_t>(1, old_keys_.type().fields().size());
    }

private:
    const Vector& before_;
    const Vector& keys_;
    const Vector& old_keys_;
    Array<char> bytes_;
};

constexpr const char* keyless_deletion =
    "this deletion has no `key` in its `before`; key the table by the message key, or let the database log whole old "
    "rows";
constexpr const char* keyless_tombstone =
    "a tombstone has no row to work out `key` from; remove `key`, or let it read only `$key`";

}  // namespace

Upserts::Upserts(const Changes& changes, const Wrapping& wrapping, const row::VectorPtr& new_keys,
                 const row::VectorPtr& old_keys, Failures& failures) {
    const std::size_t size = changes.after->size();
    const bool is_debezium = wrapping.envelope == Envelope::debezium;
    std::optional<RowKeys> by_row;
    if (old_keys) by_row.emplace(changes, *new_keys, *old_keys);
    Array<std::uint32_t> key_picks;
    Array<std::uint8_t> deletes;
    const auto add = [&](std::uint32_t row, Operation operation) {
        origins.push_back(row);
        key_picks.push_back(operation == Operation::remove && by_row ? size + row : row);
        deletes.push_back(operation == Operation::upsert ? 0 : 1);
        tags_.push_back(operation == Operation::clear ? detail::PackedRows::clears : detail::PackedRows::plain);
    };

    Failures earlier = std::exchange(failures, {});
    auto failed = earlier.begin();
    for (std::uint32_t row = 0; row < size; ++row) {
        const Operation operation = changes.operation(row);
        if (failed != earlier.end() && failed->row == row) {
            failures.push_back(std::move(*failed++));
        } else if (operation == Operation::tombstone && wrapping.keyed_by_row) {
            // Debezium's follows a deletion that has the row.
            if (!is_debezium) failures.push_back({row, keyless_tombstone});
        } else if (operation == Operation::remove && by_row && !by_row->has_old_key(row)) {
            failures.push_back({row, keyless_deletion});
        } else if (operation != Operation::nothing) {
            if (operation == Operation::upsert && by_row && by_row->has_moved(row)) add(row, Operation::remove);
            add(row, operation);
        }
    }

    keys = row::take(by_row ? *row::concatenate(std::array{new_keys, old_keys}) : *new_keys, key_picks);
    rows = origins.size() == size && !by_row ? changes.after : row::take(*changes.after, origins);
    const auto flags = std::make_shared<Vector>(row::Type(row::Kind::boolean), deletes.size());
    std::ranges::copy(deletes, flags->values<std::uint8_t>().begin());
    absent = flags;
    if (is_debezium) unchanged_ = row::take(*changes.unchanged, origins);
}

Array<std::uint32_t> Upserts::without(Failures misfits, Failures& failures) const {
    for (Failure& misfit : misfits) failures.push_back({origins[misfit.row], std::move(misfit.reason)});
    keep_first_faults(failures, &Failure::row);
    Array<std::uint32_t> good;
    for (std::uint32_t row = 0; row < origins.size(); ++row) {
        if (!std::ranges::binary_search(failures, origins[row], {}, &Failure::row)) good.push_back(row);
    }
    return good;
}

void Upserts::add_hints(detail::PackedRows& packed) const {
    if (!unchanged_) return;
    packed.tags = tags_;
    ByteRows& hints = packed.parts.emplace_back();
    for (std::size_t row = 0; row < origins.size(); ++row) {
        hints.push_back(absent->values<std::uint8_t>()[row] != 0 ? "" : unchanged_->values<std::string_view>()[row]);
    }
}

void refuse_unknown_column(const row::Type& rows, std::string_view unchanged) {
    throw Error(
        fmt::format("Debezium left out the column \"{}\" as unchanged, but the table has no row for this key, as after "
                    "a change of primary key or in a compacted topic; have the database log whole rows (REPLICA "
                    "IDENTITY FULL), or do not declare the column",
                    rows.fields()[unchanged.find('\1')].name));
}

}  // namespace keyline::io
