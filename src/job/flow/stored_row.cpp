#include "job/flow/stored_row.hpp"

#include "base/bytes.hpp"
#include "expr/values/packed.hpp"

namespace keyline::job::stored_row {
namespace {

/// A packed value, which is never empty.
Bytes& bytes_in(void* state) { return *static_cast<Bytes*>(state); }
const Bytes& bytes_in(const void* state) { return *static_cast<const Bytes*>(state); }

class Type final : public StateType {
public:
    Type() : StateType(sizeof(Bytes), alignof(Bytes), false) {}

    void init(void* place) const override { std::memset(place, 0, size); }
    void destroy(void* state) const override { clear(state); }
    std::size_t heap_bytes(const void* state) const override { return bytes_in(state).heap_bytes(); }
    void encode(const void* state, Array<char>& out) const override { out.append(std::string_view(bytes_in(state))); }
    void decode(std::string_view bytes, void* state) const override { bytes_in(state) = bytes; }
};

}  // namespace

std::shared_ptr<const StateType> type() { return std::make_shared<Type>(); }

bool has_value(const void* state) { return bytes_in(state).size() != 0; }

void set(void* state, const row::Vector& values, std::size_t row, Array<char>& scratch) {
    scratch.clear();
    expr::packed::write(values, row, scratch);
    bytes_in(state) = stored::view(scratch);
}

void clear(void* state) { bytes_in(state).release(); }

row::VectorPtr load(const row::Type& type, std::span<void* const> states) {
    row::Vector bytes(row::Type(row::Kind::bytes), states.size());
    Arena& arena = bytes.arena();
    for (std::size_t row = 0; row < states.size(); ++row) {
        bytes.values<std::string_view>()[row] = arena.copy(bytes_in(states[row]));
        if (!has_value(states[row])) bytes.set_null(row);
    }
    return expr::packed::read(bytes, type);
}

}  // namespace keyline::job::stored_row
