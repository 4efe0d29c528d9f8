#pragma once

#include "base/bytes.hpp"
#include "dataflow/packed/relations.hpp"

namespace keyline::dataflow {

/// A state of a fixed number of packed rows, each of which may be absent. All but the last are stored with their size.
class RowsType final : public StateType {
public:
    explicit RowsType(std::size_t count)
        : StateType(std::max<std::size_t>(count, 1) * sizeof(Bytes), alignof(Bytes), false), count_(count) {}

    static Bytes* rows(void* state) { return static_cast<Bytes*>(state); }

    void init(void* place) const override { std::memset(place, 0, size); }
    void destroy(void* state) const override;
    bool is_vacant(const void* state) const override;
    std::size_t heap_bytes(const void* state) const override;
    void encode(const void* state, Array<char>& out) const override;
    void decode(std::string_view bytes, void* state) const override;

private:
    std::span<const Bytes> all(const void* state) const { return {static_cast<const Bytes*>(state), count_}; }

    std::size_t count_;
};

/// Adds a keyed step whose state is `count` rows, and goes when they are all absent.
detail::NodeId add_keeping_rows(detail::Graph& graph, detail::NodeId input, const detail::PackedStep& step,
                                std::size_t count, detail::Factory<detail::Logic> make);

}  // namespace keyline::dataflow
