#include "expr/aggregates/fold.hpp"
#include "expr/aggregates/stored.hpp"
#include "expr/values/cast.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace keyline::expr {
namespace {

/// Counts hashes: exactly, in a sorted list, while there are few, and then by HyperLogLog.
struct DistinctEstimate {
    static constexpr int index_bits = 12;
    static constexpr std::size_t registers = 1 << index_bits;
    static constexpr std::size_t most_listed = 256;
    static constexpr int top_rank = 64 - index_bits + 1;

    struct Dense {
        std::uint16_t with_rank[top_rank + 1];  // So that a running result need not visit the registers.
        std::uint8_t ranks[registers];
    };
    struct State {
        Bytes bytes;
    };
    static auto parts(auto& state) { return std::tie(state.bytes); }
    static bool is_dense(const State& state) { return state.bytes.size() == sizeof(Dense); }
    static auto& dense(auto& state) { return state.bytes.template as<Dense>().front(); }

    bool is_sound(const State& state) const {
        if (!is_dense(state))
            return state.bytes.size() % sizeof(Int) == 0 && state.bytes.size() <= most_listed * sizeof(Int);
        const auto& ranks = dense(state).ranks;
        return *std::max_element(ranks, ranks + registers) <= top_rank;
    }

    static std::size_t index_of(Int hash) { return hash & (registers - 1); }
    static void set_rank(Dense& dense, std::size_t index, int rank) {
        --dense.with_rank[dense.ranks[index]];
        ++dense.with_rank[dense.ranks[index] = rank];
    }
    static void raise(Dense& dense, std::size_t index, int rank) {
        if (rank > dense.ranks[index]) set_rank(dense, index, rank);
    }

    void make_dense(State& state) const {
        Array<Int> hashes;
        hashes.append(state.bytes.as<Int>());
        state.bytes = bytes_of(Dense{{registers}});
        for (const Int hash : hashes) add(state, hash);
    }

    /// Where a hash is or belongs in the list, in bytes, and whether it is there.
    static std::pair<std::size_t, bool> find(const State& state, Int hash) {
        const auto hashes = state.bytes.as<Int>();
        const auto place = std::lower_bound(hashes.begin(), hashes.end(), hash);
        return {(place - hashes.begin()) * sizeof hash, place != hashes.end() && *place == hash};
    }

    void add(State& state, Int hash) const {
        if (!is_dense(state)) {
            const auto [place, found] = find(state, hash);
            if (found) return;
            if (state.bytes.size() < most_listed * sizeof hash) return state.bytes.replace(place, 0, bytes_of(hash));
            make_dense(state);
        }
        raise(dense(state), index_of(hash), std::min(std::countl_zero(static_cast<std::uint64_t>(hash)) + 1, top_rank));
    }

    void merge(State& state, const State& from) const {
        if (!is_dense(from)) {
            for (const Int hash : from.bytes.as<Int>()) add(state, hash);
            return;
        }
        if (!is_dense(state)) make_dense(state);
        for (std::size_t index = 0; index < registers; ++index) raise(dense(state), index, dense(from).ranks[index]);
    }

    /// The size, and then the register, or the list if it is about to go.
    void save(const State& state, Array<char>& out, Int hash) const {
        packed::write(static_cast<Int>(state.bytes.size()), out);
        if (is_dense(state)) return packed::write(Int{dense(state).ranks[index_of(hash)]}, out);
        if (state.bytes.size() == most_listed * sizeof hash && !find(state, hash).second) out.append(Text(state.bytes));
    }
    void restore(State& state, packed::Source& in, Int hash) const {
        const auto size = static_cast<std::size_t>(in.integer());
        if (size == sizeof(Dense)) {
            set_rank(dense(state), index_of(hash), static_cast<int>(in.integer()));
        } else if (is_dense(state)) {
            state.bytes = in.rest;
        } else if (size < state.bytes.size()) {
            state.bytes.replace(find(state, hash).first, sizeof hash, {});
        }
    }

    /// Otmar Ertl's estimator, whose series for the empty registers makes it unbiased at small counts too.
    Int result(Cell, const State& state) const {
        if (!is_dense(state)) return static_cast<Int>(state.bytes.size() / sizeof(Int));
        const auto& with_rank = dense(state).with_rank;
        double sum = 0;
        for (int rank = top_rank; rank > 0; --rank) sum = (sum + with_rank[rank]) / 2;
        double empty = std::min<double>(with_rank[0], registers - 1) / registers;
        sum += registers * empty;
        for (double weight = 1; empty > 1e-12; weight *= 2) sum += registers * (empty *= empty) * weight;
        return std::llround(registers * registers / (2 * std::log(2.0) * sum));
    }

    removable::Pointer removable() const { return removable::distinct(false, removable::count()); }
};

/// Counts values in buckets that ignore the last `shift` bits of a float. `shift` is the least that leaves few enough
/// buckets, so a state does not depend on the order of its values.
struct QuantileEstimate {
    static constexpr std::size_t most_buckets = 2048;
    static constexpr Int last_shift = 54;  // At which there are only 1,024 buckets.

    struct Bucket {
        Int number;
        Int count;
    };
    struct State {
        Int count;
        Int shift;
        Int least;  // As `stored::sortable` gives floats.
        Int greatest;
        Bytes buckets;
    };
    static auto parts(auto& state) {
        return std::tie(state.count, state.shift, state.least, state.greatest, state.buckets);
    }
    bool is_sound(const State& state) const {
        return state.shift >= 0 && state.shift <= last_shift && state.least <= state.greatest &&
               state.buckets.size() % sizeof(Bucket) == 0 && state.buckets.size() <= most_buckets * sizeof(Bucket);
    }

    /// The index at which a bucket is or belongs, and whether it is there.
    static std::pair<std::size_t, bool> find(const State& state, Int number) {
        const auto buckets = state.buckets.as<Bucket>();
        const auto place =
            std::partition_point(buckets.begin(), buckets.end(), [=](Bucket b) { return b.number < number; });
        return {place - buckets.begin(), place != buckets.end() && place->number == number};
    }

    static void coarsen(State& state) {
        const auto buckets = state.buckets.as<Bucket>();
        std::size_t kept = 0;
        for (const Bucket bucket : buckets) {
            if (kept == 0 || buckets[kept - 1].number != bucket.number >> 1) buckets[kept++] = {bucket.number >> 1, 0};
            buckets[kept - 1].count += bucket.count;
        }
        state.buckets.resize(kept * sizeof(Bucket));
        ++state.shift;
    }

    static void put(State& state, Bucket bucket) {
        if (const auto [index, found] = find(state, bucket.number); found) {
            state.buckets.as<Bucket>()[index].count += bucket.count;
        } else {
            state.buckets.replace(index * sizeof bucket, 0, bytes_of(bucket));
        }
        state.count += bucket.count;
        while (state.buckets.size() > most_buckets * sizeof bucket) coarsen(state);
    }

    static void widen(State& state, Int least, Int greatest) {
        state.least = state.count == 0 ? least : std::min(state.least, least);
        state.greatest = state.count == 0 ? greatest : std::max(state.greatest, greatest);
    }

    void add(State& state, Int value) const {
        widen(state, value, value);
        put(state, {value >> state.shift, 1});
    }

    void merge(State& state, const State& from) const {
        if (from.count == 0) return;
        widen(state, from.least, from.greatest);
        while (state.shift < from.shift) coarsen(state);
        for (const Bucket bucket : from.buckets.as<Bucket>())
            put(state, {bucket.number >> (state.shift - from.shift), bucket.count});
    }

    /// The buckets are saved only if they are about to be coarsened.
    void save(const State& state, Array<char>& out, Int value) const {
        for (const Int part : {state.shift, state.least, state.greatest}) packed::write(part, out);
        const bool is_full = state.buckets.size() == most_buckets * sizeof(Bucket);
        if (is_full && !find(state, value >> state.shift).second) out.append(Text(state.buckets));
    }
    void restore(State& state, packed::Source& in, Int value) const {
        --state.count;
        for (Int* const part : {&state.shift, &state.least, &state.greatest}) *part = in.integer();
        if (!in.rest.empty()) {
            state.buckets = in.rest;
        } else if (const std::size_t index = find(state, value >> state.shift).first;
                   --state.buckets.as<Bucket>()[index].count == 0) {
            state.buckets.replace(index * sizeof(Bucket), sizeof(Bucket), {});
        }
    }

    /// The middle of the bucket that holds the least value with `fraction` of all at or below it.
    Int result(Cell cell, const State& state) const {
        if (state.count == 0) return cell.null();
        Int rank = removable::rank_of_quantile(fraction, state.count);
        if (rank <= 1) return state.least;
        if (rank >= state.count) return state.greatest;
        for (const Bucket bucket : state.buckets.as<Bucket>()) {
            rank -= bucket.count;
            if (rank > 0) continue;
            // The two buckets at zero would give numbers that are only nearly zero.
            const bool is_zero = bucket.number == 0 || bucket.number == -1;
            const Int middle = is_zero ? 0 : (bucket.number << state.shift) + (Int{1} << state.shift) / 2;
            return std::clamp(middle, state.least, state.greatest);
        }
        packed::throw_malformed();
    }

    removable::Pointer removable() const { return removable::quantile(fraction); }

    double fraction;
};

void bind_distinct_estimate(Binding& binding) {
    const auto hash = [](Text bytes) { return static_cast<Int>(XXH3_64bits(bytes.data(), bytes.size())); };
    Node key = stored::by_order(std::move(binding.arguments.front()));
    const Kernel kernel =
        stored::is_text(key.type()) ? lift(hash) : lift([hash](Int value) { return hash(bytes_of(value)); });
    binding.arguments.front() = then(std::move(key), {"hash", Type(Kind::integer), kernel});
    binding.distinct = false;  // It changes nothing.
    use_fold<DistinctEstimate>(binding);
}

void bind_quantile_estimate(Binding& binding) {
    const auto fraction = binding.known(1, "fraction").value<double>();
    if (!(fraction >= 0 && fraction <= 1)) refuse(binding.arguments[1].place, "the fraction must be from 0 to 1");
    binding.arguments.pop_back();
    const Type floating(Kind::floating);
    Node& value = binding.arguments.front();
    binding.finish = [floating, type = value.type()](Node node) {
        return convert(stored::from_sortable(std::move(node), floating), type);
    };
    const Kernel finite = lift([](Cell cell, double x) -> double {
        if (std::isfinite(x)) return x;
        return cell.null();
    });
    value = stored::by_order(then(convert(std::move(value), floating), {"finite", floating, finite}));
    binding.step.type = value.type();
    use_fold(binding, QuantileEstimate{fraction});
}

}  // namespace

Functions sketch_aggregates() {
    return {
        {"approx_count_distinct",
         "",
         "About how many different values there are, in bounded memory.",
         "approx_count_distinct(x) = 2",
         {{"any -> int", bind_distinct_estimate}}},
        {"approx_quantile",
         "",
         "About the value that a fraction of all are at or below, in bounded memory.",
         "approx_quantile(x, 0.5) = 2",
         {{"int, float -> int", bind_quantile_estimate},
          {"decimal, float -> decimal", bind_quantile_estimate},
          {"float, float -> float", bind_quantile_estimate}}},
    };
}

}  // namespace keyline::expr
