#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// Random jobs for the core, as data that both the engine and a plain loop can run.
namespace keyline::testing {

using Number = std::uint64_t;
using Time = std::int64_t;

struct Record {
    Number key = 0;
    Number value = 0;
    Time time = 0;
};

/// Depends on the order of its arguments, so that a running value shows any record out of place.
constexpr Number mix(Number a, Number b) {
    const Number product = (a * 0x9E3779B97F4A7C15 + b) * 0xD6E8FEB86659FD93;
    return product ^ product >> 29;
}

struct Step {
    enum class Kind : std::uint8_t {
        map,       // Fails for one value in `rarity`, if that is set.
        filter,    // Keeps one value in `rarity`.
        rekey,     // To one of `count` keys.
        flat_map,  // Up to three children, or `count` for one value in `rarity`.
        gather,
        running,  // Mixes the value into the key's state. With a `size`, keys expire, and say so.
        timers,   // Keeps the key's values in a collection, and reports them when a timer fires.
        window,   // Sums, if it `merges`, or else mixes.
        fork,     // Runs each branch, and merges them.
        async,    // A `map` of `count` calls at once, some of which sleep.
        /// Holds back each key's sum until a clock timer fires, or with a `size`, until it expires by the clock. That
        /// depends on timing, so the sums of the whole input have to follow.
        by_clock,
        sorted_sink,  // Writes in time order. It comes first.
        sink,

        // These work on packed rows. They take some records for deletions, and some keys for null.
        latest,
        session,   // With a gap of `size`.
        trailing,  // Mixes the values over `size`,
        counting,  // or over `count` records, for `every` more.
        // These have two branches, of which the first is the table or the right side. `rarity` is the type of join.
        join,    // From `size` before to `every` after, or for ever if `count` is set.
        lookup,  // In a table of one row, if `count` is set.
        as_of,
        table_join,
        foreign_key_join,  // To one of `count` keys.
    };

    Kind kind = Kind::map;
    /// Its name, and its place in the job: a step comes after all that feed it.
    int number = 0;
    Number rarity = 0;
    Number count = 0;
    Time size = 0;
    Time every = 0;
    bool merges = false;
    std::vector<std::vector<Step>> branches;

    /// What a stateless step gives. Throws for a bad record.
    std::vector<Record> apply(Record record) const;
    /// For `timers`: what a record asks for.
    Time timer_for(const Record& record) const { return record.time + static_cast<Time>(record.value % 4) * every; }
    bool cancels(const Record& record) const { return record.value % 7 == 0; }

    static bool deletes(const Record& record) { return record.value % 5 == 0; }
    static bool is_null(Number key) { return key % 7 == 6; }
    Number foreign_key(Number value) const { return mix(value, 3) % count; }
    bool keeps_unmatched(bool is_right) const { return rarity > (is_right ? 1 : 0); }
};

const char* name_of(Step::Kind kind);

/// One number for some rows, each of which may be absent.
inline Number digest(std::initializer_list<std::optional<Number>> rows) {
    Number mixed = 0;
    for (const std::optional<Number>& row : rows) mixed = mix(mixed, row ? *row + 1 : 0);
    return mixed;
}

struct Program {
    enum class KeyForm : std::uint8_t { word, short_text, long_text };

    std::vector<Record> input;
    bool reads_a_file = false;
    KeyForm key_form = KeyForm::word;
    /// Negative for no watermark.
    Time max_delay = 0;
    std::vector<Step> steps;
};

struct Shape {
    std::size_t most_records = 1500;
    int most_steps = 6;
    bool has_bad_records = true;
};

Program random_program(std::uint64_t seed, const Shape& shape = {});
std::string describe(const Program& program);

/// The text of each sink by its file's name. Under "rejects", how many records each step refused.
using Outputs = std::map<std::string, std::string>;

inline std::string sink_name(const Step& step) { return "out-" + std::to_string(step.number); }
inline std::string line_of(const Record& record) {
    return std::to_string(record.key) + " " + std::to_string(record.value) + " " + std::to_string(record.time) + "\n";
}

}  // namespace keyline::testing
