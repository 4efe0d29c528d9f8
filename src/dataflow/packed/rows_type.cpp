#include "dataflow/packed/rows_type.hpp"

namespace keyline::dataflow {

void RowsType::destroy(void* state) const {
    for (Bytes& row : std::span(rows(state), count_)) row.release();
}

bool RowsType::is_vacant(const void* state) const {
    return std::ranges::all_of(all(state), [](const Bytes& row) { return row.size() == 0; });
}

std::size_t RowsType::heap_bytes(const void* state) const {
    std::size_t bytes = 0;
    for (const Bytes& row : all(state)) bytes += row.heap_bytes();
    return bytes;
}

void RowsType::encode(const void* state, Array<char>& out) const {
    for (const Bytes& row : all(state)) {
        if (&row != &all(state).back()) stored::write_count(out, row.size());
        out.append(std::string_view(row));
    }
}

void RowsType::decode(std::string_view bytes, void* state) const {
    for (std::size_t i = 0; i < count_; ++i) rows(state)[i] = i + 1 == count_ ? bytes : stored::read_text(bytes);
}

detail::NodeId add_keeping_rows(detail::Graph& graph, detail::NodeId input, const detail::PackedStep& step,
                                std::size_t count, detail::Factory<detail::Logic> make) {
    return add_keyed(graph, input,
                     {.step = {step.name, std::move(make)},
                      .state = {std::make_shared<RowsType>(count), step.word_keys, step.definition, step.description},
                      .ttl = step.ttl,
                      .read_keys = step.read_keys,
                      .may_vacate = true});
}

}  // namespace keyline::dataflow
