#pragma once

#include "dataflow/batch.hpp"
#include "state/states.hpp"

// What a combiner sends instead of records: canonical keys, and states to be merged. They cross one unordered edge,
// on which batches are never joined.
namespace keyline::dataflow {

class KeyColumn final : public Column {
public:
    explicit KeyColumn(Keys keys) : keys_(std::move(keys)) {}

    ColumnPtr copy(Rows rows) const override { return std::make_unique<KeyColumn>(detail::gather(keys_, rows)); }
    void append(std::span<Column* const> others) override {
        for (const Column* other : others) {
            const Keys& more = static_cast<const KeyColumn*>(other)->keys_;
            keys_.are_words() ? keys_.own_words().append(more.words()) : detail::append(keys_.bytes(), more.bytes());
        }
    }
    Keys canonical() const override { return keys_; }

private:
    Keys keys_;
};

/// Its parts share the states, of which each part reads only its own.
class StateColumn final : public Column {
public:
    explicit StateColumn(std::shared_ptr<const void> owner) : owner_(std::move(owner)) {}

    ColumnPtr copy(Rows rows) const override {
        auto part = std::make_unique<StateColumn>(owner_);
        part->states = detail::gather(states, rows);
        return part;
    }
    void append(std::span<Column* const> /*others*/) override { KEYLINE_CHECK(false); }

    Array<void*> states;

private:
    std::shared_ptr<const void> owner_;
};

}  // namespace keyline::dataflow
