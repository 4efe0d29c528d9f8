#pragma once

#include <keyline/detail/logic.hpp>
#include <keyline/detail/typed/typed_column.hpp>

namespace keyline::detail {

/// In place of a key or a value that a step leaves as it is.
struct Kept {};

template <class T>
concept IsKept = std::is_same_v<T, Kept>;

/// What a function's result sets.
template <class Result>
struct Parts {
    using Key = Kept;
    using Value = Result;
    static Kept key(Result&) { return {}; }
    static Result&& value(Result& result) { return std::move(result); }
};
template <class K, class V>
struct Parts<KeyValue<K, V>> {
    using Key = K;
    using Value = V;
    static K&& key(KeyValue<K, V>& result) { return std::move(result.key); }
    static V&& value(KeyValue<K, V>& result) { return std::move(result.value); }
};

template <class Set, class Before>
using After = std::conditional_t<IsKept<Set>, Before, Set>;

template <class V>
constexpr void check_value() {
    static_assert(
        std::is_copy_constructible_v<V>,
        "keyline: a record is copied when it has several readers; hold what cannot be copied in a std::shared_ptr");
    static_assert(!View<V>,
                  "keyline: a record outlives what it was made from, so it cannot be a view; return a std::string or a "
                  "std::vector");
    static_assert(alignof(V) <= Buffer::alignment,
                  "keyline: a record can be aligned to at most 64 bytes; lower its alignas");
}

/// The columns that a step makes from its function's results.
template <class Result>
struct Output {
    using Key = typename Parts<Result>::Key;
    using Value = typename Parts<Result>::Value;

    void reserve(std::size_t size) {
        if constexpr (!IsKept<Key>) keys.reserve(size);
        if constexpr (!IsKept<Value>) values.reserve(size);
    }

    void finish(Produced& out) {
        if constexpr (!IsKept<Key>) {
            check_key<Key>();
            out.keys = KeysOf<Key>::of(std::move(keys));
        }
        if constexpr (!IsKept<Value>) {
            check_value<Value>();
            out.values = ValuesOf<Value>::of(std::move(values));
        }
    }

    Objects<Key> keys;
    Objects<Value> values;
};

/// Adds the exception that is being handled as the row's failure. It throws on what is no fault of the record.
void note_failure(Failures& failures, std::size_t row);

/// The output of a step that makes any number of records of each row.
template <class Result>
class Expansion {
public:
    explicit Expansion(std::size_t expected) {
        output_.reserve(expected);
        rows_.reserve(expected);
    }

    std::size_t size() const { return rows_.size(); }

    /// What `emit` adds comes from this row. If it throws, the row fails and has no outputs.
    template <class Emit>
    bool from_row(std::size_t row, Failures& failures, Emit emit) {
        const std::size_t before = size();
        row_ = static_cast<std::uint32_t>(row);
        try {
            emit();
            return true;
        } catch (...) {
            if constexpr (sets_keys) output_.keys.truncate(before);
            output_.values.truncate(before);
            rows_.resize(before);
            note_failure(failures, row);
            return false;
        }
    }

    void add(Result&& result) {
        if constexpr (sets_keys) output_.keys.push_back(Parts<Result>::key(result));
        output_.values.push_back(Parts<Result>::value(result));
        rows_.push_back(row_);
    }

    void add(std::size_t row, Result&& result) {
        row_ = static_cast<std::uint32_t>(row);
        add(std::move(result));
    }

    void finish(Produced& out) {
        output_.finish(out);
        out.rows = std::move(rows_);
    }

private:
    static constexpr bool sets_keys = !IsKept<typename Parts<Result>::Key>;

    Output<Result> output_;
    Array<std::uint32_t> rows_;
    std::uint32_t row_ = 0;
};

}  // namespace keyline::detail
