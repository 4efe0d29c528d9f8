#pragma once

#include <keyline/detail/typed/description.hpp>
#include <keyline/detail/typed/table_views.hpp>

// Tables that are read and written under an envelope.
namespace keyline::detail {

/// How the rows of a table are kept.
struct RowPacking {
    PackedStep step;
    void (*pack)(ByteRows& part, const void* value) = nullptr;
    void (*unpack)(std::string_view packed, void* value) = nullptr;
};

// These throw `Error` if the address or the formats are wrong, or do not suit the types.
/// Gives what `add_latest` does.
Link read_table_rows(const std::shared_ptr<Plan>& plan, const Address& address, const Spelling& spelling,
                     ColumnDescription keys, ColumnDescription values, RowPacking packing);
/// `changes` describes a `Change`.
Link write_changes(const Link& input, const Address& address, const Spelling& spelling,
                   std::optional<ColumnDescription> keys, ColumnDescription changes);

template <class K, class V>
TableParts<K, V> read_table(const std::shared_ptr<Plan>& plan, const Address& address, const Spelling& spelling) {
    check_key<K>();
    check_value<V>();
    return table_of_latest<K, V>(
        read_table_rows(plan, address, spelling, describe_column<K, true, true>(), describe_column<V, false, true>(),
                        {packed_step<K, V>("read_table"),
                         [](ByteRows& part, const void* value) { pack(part, *static_cast<const V*>(value)); },
                         [](std::string_view packed, void* value) { *static_cast<V*>(value) = unpack<V>(packed); }}));
}

template <class K, class V>
Link write_table(const TableParts<K, V>& table, const Address& address, const Spelling& spelling) {
    return write_changes(changes_of(table), address, spelling, describe_written_keys<K>(),
                         describe_column<Change<V>, false, false>());
}

}  // namespace keyline::detail
