#include "job/views/held_view.hpp"

#include "dataflow/packed/holder.hpp"
#include "job/flow/packed_columns.hpp"
#include "job/flow/vectors.hpp"
#include "state/states.hpp"

namespace keyline::job {
namespace {

using row::VectorPtr;

VectorPtr show_rows(const row::Type& type, std::string_view state) {
    std::vector<VectorPtr> rows;
    for (const row::Field& side : type.fields()) {
        ByteRows packed;
        packed.push_back(stored::read_text(state));
        rows.push_back(unpack(std::move(packed), side.type, side.type));
    }
    return row::make_record(type, 1, std::move(rows));
}

VectorPtr show_list(const row::Type& type, const detail::Collection& entries, char list, detail::Pages& pages) {
    if (type.kind() != row::Kind::list) stored::throw_malformed();
    ByteRows packed;
    detail::Collection::Cursor entry(entries, pages, dataflow::Stamp(list, start_of_time));
    for (; !entry.is_done() && entry.key().front() == list; entry.advance()) packed.push_back(entry.value());
    const auto shown = std::make_shared<row::Vector>(type, 1);
    shown->values<row::ListRange>().front() = {0, static_cast<std::uint32_t>(packed.size())};
    shown->children().push_back(unpack(std::move(packed), type.element(), type.element()));
    return shown;
}

}  // namespace

VectorPtr show_held(const Description& description, std::string_view state, detail::Pages& pages) {
    const row::Type& type = description.row;
    if (description.kind != Description::Kind::waiting && type.kind() != row::Kind::record) stored::throw_malformed();
    if (description.kind == Description::Kind::joined_rows) return show_rows(type, state);
    const std::shared_ptr<const StateType> held_type = dataflow::held_type();
    state::States place(*held_type, 1);
    auto* const held = static_cast<dataflow::Held*>(place.add_initial());
    held_type->decode(state, held);
    if (description.kind == Description::Kind::waiting) {
        const VectorPtr count =
            numbers(row::Kind::integer, std::array{static_cast<std::int64_t>(held->entries.size())});
        return row::make_record(row::Type::record({{"held", count->type()}}), 1, {count});
    }
    std::vector<VectorPtr> lists;
    for (const row::Field& side : type.fields()) {
        lists.push_back(show_list(side.type, held->entries, static_cast<char>(lists.size()), pages));
    }
    return row::make_record(type, 1, std::move(lists));
}

}  // namespace keyline::job
