#pragma once

#include <keyline/detail/packed_rows.hpp>
#include <keyline/detail/typed/link.hpp>
#include <keyline/detail/typed/state.hpp>
#include <keyline/detail/typed/steps.hpp>

// Typed records to the `PackedRows` that the core's tables, joins and sliding windows keep, and back.
namespace keyline::detail {

template <class... V>
constexpr void check_packed() {
    static_assert(((flaw_of<V>() == Flaw::none) && ...),
                  "keyline: this operator stores its records, and these are not stored automatically; make them plain "
                  "aggregates without pointers or views, or specialise kl::Codec");
}

/// For an operator that keeps `V`s by `K`.
template <class K, class... V>
PackedStep packed_step(const char* name) {
    check_packed<V...>();
    return {name, WordKey<K>, read_keys<K>, joined({definitions_of(Types<V...>{}), " by ", definition_of<K>()}),
            {},   {}};
}

template <class V>
void pack(ByteRows& part, const V& value) {
    const std::size_t before = part.bytes().size();
    write_state(part.bytes(), value);
    if (part.bytes().size() == before) part.bytes().push_back(0);
    part.end_row();
}

template <class V>
void pack_optional(ByteRows& part, const std::optional<V>& value) {
    if (value)
        pack(part, *value);
    else
        part.end_row();
}

/// Throws the exception that is being handled as one that fails the job.
[[noreturn]] void fail_job(std::string_view doing);

template <class V>
V unpack(std::string_view bytes) {
    try {
        return read_state<V>(bytes);
    } catch (...) {
        fail_job("reading a stored record");
    }
}

template <class V>
std::optional<V> unpack_optional(std::string_view bytes) {
    return bytes.empty() ? std::nullopt : std::optional<V>(std::in_place, unpack<V>(bytes));
}

template <class K>
PackedRows::Tag tag_of_key([[maybe_unused]] const K& key) {
    if constexpr (is_a<K, std::optional>) {
        if (!key) return PackedRows::matches_nothing;
    }
    return PackedRows::plain;
}

/// `step(key, value, parts)` writes a row of each part, and returns its tag. With no parts, the values ride.
template <class K, class V, std::size_t PartCount, class Step>
class PackLogic final : public StepLogic<Step> {
public:
    using StepLogic<Step>::StepLogic;

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        const auto input = Input<K, V>::of(in);
        auto packed = std::make_unique<PackedRows>(PartCount);
        std::uint8_t* const tags = packed->tags.extend(in.size);
        for (std::size_t row = 0; row < in.size; ++row)
            tags[row] = this->step(input.key(row), input.values[row], packed->parts.data());
        if constexpr (PartCount == 0) packed->riders.push_back(std::move(in.values));
        out.values = std::move(packed);
    }
};

template <class K, class V, std::size_t PartCount = 1, class Step>
Link packed(const Link& input, Step step) {
    return input.transform({"pack", factory<Logic, PackLogic<K, V, PartCount, Step>>(std::move(step))})
        .as_preparation()
        .with_keys();
}

template <class K>
const K& key_in([[maybe_unused]] const Records& in, [[maybe_unused]] std::size_t row) {
    if constexpr (std::is_same_v<K, NoKey>)
        return Input<NoKey, NoKey>::no_key;
    else
        return KeysOf<K>::in(*in.keys).data()[row];
}

/// The value that rides with a row.
template <class V>
V& rider_in(const PackedRows& rows, std::size_t row) {
    return ValuesOf<V>::in(*rows.riders.front()).data()[rows.rider(row)];
}

/// `step(rows, row)` returns an optional value or `KeyValue`.
template <class Step>
class UnpackLogic final : public StepLogic<Step> {
public:
    using Result = typename std::invoke_result_t<Step&, const PackedRows&, std::size_t>::value_type;

    using StepLogic<Step>::StepLogic;

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        const PackedRows& rows = PackedRows::in(in.values);
        Filler<Result, true>::fill(in.size, out, [this, &rows](std::size_t row) { return this->step(rows, row); });
    }
};

/// A name that is given to the result goes to the operator before it.
template <class Step>
Link unpacked(const Link& input, Step step) {
    using Made = UnpackLogic<Step>;
    constexpr bool sets_keys = !IsKept<typename Parts<typename Made::Result>::Key>;
    return input.transform({"unpack", factory<Logic, Made>(std::move(step)), sets_keys}).named_as(input);
}

/// The rows of one slice, with what `add_lookup` has found for them.
class SliceRows {
public:
    SliceRows(const PackedRows& found, const Column& keys) : found_(found), keys_(keys) {}

    void select(std::size_t begin, std::size_t end);
    std::size_t first() const { return begin_; }
    std::string_view found(std::size_t part, std::size_t row) const { return found_.parts[part][row]; }
    /// A row with this canonical key. Throws `Error` if there is none.
    std::size_t row_of(std::string_view key) const;

private:
    struct Index;

    const PackedRows& found_;
    const Column& keys_;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
    mutable std::shared_ptr<Index> index_;
};

// The core's operators, on links of `PackedRows`. They throw `Error` if the inputs do not suit them.
Link latest_rows(const Link& input, PackedStep step, std::optional<Ttl> ttl);
Link sort_rows_by_time(const Link& input, PackedStep step);
Link look_up_rows(const Link& stream, const std::vector<Link>& tables, const std::vector<Link>& singletons,
                  PackedStep step);
Link look_up_rows_as_of(const Link& stream, const Link& table, PackedStep step);
Link join_streams(const Link& left, const Link& right, JoinType type, PackedStep step, std::optional<JoinRange> range,
                  std::optional<Ttl> ttl);
/// By foreign key, if it is said whether those are words.
Link join_tables(const Link& left, const Link& right, JoinType type, PackedStep step,
                 std::optional<bool> word_foreign_keys);

}  // namespace keyline::detail
