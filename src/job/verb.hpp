#pragma once

#include "base/lesson.hpp"
#include "job/yaml/entries.hpp"

namespace keyline::job {

class Step;
struct StepSite;

/// Describes a kind of step. Checking, help and the JSON Schema are all made from it. The verb `NAME` is defined as
/// `NAME_verb` in `steps/NAME.cpp`, and is listed in `steps/meson.build`.
struct Verb {
    enum Reading : std::uint8_t { as_stream, as_table, as_either };

    /// The argument and the options together.
    std::vector<Option> entries() const;

    Option argument;                       // Its name is the verb.
    std::span<const Option> options = {};  // What may stand beside it.
    /// Throws `Error` if the step is wrong in a way that its options do not describe.
    std::unique_ptr<Step> (*make)(const StepSite& site);
    /// How it takes a table whose rows never change.
    Reading fixed_table = as_stream;
    /// Its argument names a second input.
    bool has_other = false;
    /// It takes a table that has been given a new key. A step that works row by row always does.
    bool takes_regrouped = fixed_table == as_either;
    Lesson lesson;
};

template <class Kind>
std::unique_ptr<Step> make_step(const StepSite& site) {
    return std::make_unique<Kind>(site);
}

// For steps with state.
inline constexpr Option id_option{"id", Holds::text, "the name of the step's state"};
inline constexpr Option ttl_option{"ttl", Holds::duration, "how long a key's state lives after its last record"};

/// What most lessons are about.
namespace bids {
inline constexpr std::string_view source = "schema: {lot: string, price: int}";
inline constexpr std::string_view by_lot = "schema: {lot: string, price: int}\nkey: lot";
inline constexpr std::string_view three = R"({"lot":"vase","price":10}
{"lot":"clock","price":3}
{"lot":"vase","price":12})";
}  // namespace bids

/// In the order in which help lists them.
std::span<const Verb* const> verbs();

/// Checks the entries of one item of `steps`, and gives its verb. Throws `Error`.
const Verb& check_step(const YamlNode& step);

/// The name of one of the stream's steps, and of its state.
std::string step_name(const YamlNode& step, const YamlNode& stream);

}  // namespace keyline::job
