#include "support/program.hpp"

#include <fmt/core.h>

#include <array>
#include <random>
#include <stdexcept>

namespace keyline::testing {
namespace {

using Kind = Step::Kind;

class Maker {
public:
    Maker(std::uint64_t seed, const Shape& shape) : random_(seed), shape_(shape) {}

    Program program() {
        Program program{.reads_a_file = one_in(3),
                        .key_form = static_cast<Program::KeyForm>(random_() % 3),
                        .max_delay = pick<Time>({-1, 0, 0, 5, 40})};
        const Number keys = key_count();
        const Time pace = pick<Time>({1, 2, 12});
        const Time jitter = pick<Time>({1, 10, 100});
        Time now = pick<Time>({-300, 0, 1'000'000});
        program.input.resize(one_in(10) ? random_() % 3 : random_() % shape_.most_records);
        for (Record& record : program.input) {
            now += one_in(200) ? 700 : one_in(3) ? below(pace + 1) : 0;
            record = {random_() % keys, random_() % 1000, now - (one_in(4) ? below(jitter) : 0)};
        }
        if (one_in(10)) program.steps.push_back({.kind = Kind::sorted_sink, .number = ++steps_});
        for (Step& step : steps(1 + static_cast<int>(random_() % shape_.most_steps), 0))
            program.steps.push_back(std::move(step));
        const bool reads_clock = one_in(8);
        if (reads_clock) {
            program.steps.push_back({.kind = Kind::by_clock,
                                     .number = ++steps_,
                                     .size = pick<Time>({0, 50, 1'000'000}),
                                     .every = pick<Time>({1, 300, 100'000'000})});
        }
        if (reads_clock || one_in(5))
            program.steps.push_back({.kind = Kind::window, .number = ++steps_, .merges = reads_clock || one_in(2)});
        program.steps.push_back({.kind = Kind::sink, .number = ++steps_});
        return program;
    }

private:
    bool one_in(Number count) { return random_() % count == 0; }
    Time below(Time limit) { return static_cast<Time>(random_() % limit); }
    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[random_() % choices.size()];
    }
    Number failure_rarity() { return shape_.has_bad_records ? pick<Number>({0, 30, 30}) : 0; }
    Number key_count() { return pick<Number>({1, 3, 40, 1000}); }

    std::vector<Step> steps(int count, int depth) {
        std::vector<Step> made;
        while (count-- > 0) {
            Step step = next(depth);
            step.number = ++steps_;
            made.push_back(std::move(step));
        }
        return made;
    }

    /// Steps that multiply records are rationed, to keep the job small.
    bool may_multiply() { return multipliers_++ < 3; }

    Step two_sided(int depth) {
        Step step{.kind = pick(
                      {Kind::join, Kind::join, Kind::lookup, Kind::as_of, Kind::table_join, Kind::foreign_key_join})};
        step.rarity = random_() % (step.kind == Kind::foreign_key_join ? 2 : 3);
        if (step.kind == Kind::foreign_key_join) step.count = key_count();
        if (step.kind == Kind::lookup) step.count = one_in(3) ? 1 : 0;
        for (int side = 0; side < 2; ++side) step.branches.push_back(steps(static_cast<int>(random_() % 3), depth + 1));
        if (step.kind != Kind::join) return step;
        step.size = pick<Time>({0, 3, 20});
        step.every = pick<Time>({0, 3, 20});
        step.count = step.rarity == 0 && one_in(4) ? 1 : 0;
        // Pairs grow with the square of the records, so one side is thin.
        step.branches[random_() % 2].push_back(
            {.kind = Kind::filter, .number = ++steps_, .rarity = step.count != 0 ? Number{200} : 20});
        return step;
    }

    Step next(int depth) {
        switch (random_() % 22) {
            case 0:
            case 19: return {.kind = Kind::map, .rarity = failure_rarity()};
            case 20: return {.kind = Kind::async, .rarity = failure_rarity(), .count = pick<Number>({1, 5, 64})};
            case 1: return {.kind = Kind::filter, .rarity = pick<Number>({2, 2, 50})};
            case 2:
            case 3: return {.kind = Kind::rekey, .count = key_count()};
            case 4:
                if (!may_multiply()) break;
                return {
                    .kind = Kind::flat_map, .rarity = 200, .count = multipliers_ == 1 ? pick<Number>({0, 1500}) : 0};
            case 5: return {.kind = one_in(2) ? Kind::gather : Kind::sink};
            case 6: return {.kind = Kind::running, .size = pick<Time>({3, 60})};
            case 7: return {.kind = Kind::timers, .size = pick<Time>({0, 0, 90}), .every = pick<Time>({1, 20, 3000})};
            case 8:
            case 9: {
                const Time size = pick<Time>({10, 25, 300});
                const Time every = one_in(2) || !may_multiply() ? size : size / pick<Time>({2, 3, 5});
                return {.kind = Kind::window, .size = size, .every = every, .merges = one_in(2)};
            }
            case 10: {
                if (depth == 2 || !may_multiply()) break;
                Step fork{.kind = Kind::fork};
                for (Number branch = 2 + random_() % 2; branch > 0; --branch)
                    fork.branches.push_back(steps(static_cast<int>(random_() % 4), depth + 1));
                return fork;
            }
            case 11: return {.kind = Kind::latest};
            case 12:
            case 13: return {.kind = Kind::session, .size = pick<Time>({1, 6, 50}), .merges = one_in(2)};
            case 14: return {.kind = Kind::trailing, .size = pick<Time>({1, 10, 200})};
            case 15: {
                const Time every = pick<Time>({1, 2, 7});
                return {.kind = Kind::counting,
                        .count = static_cast<Number>(every + pick<Time>({0, 1, 20})),
                        .every = every};
            }
            case 16:
            case 17:
            case 18:
                if (depth == 2 || !may_multiply()) break;
                return two_sided(depth);
            default: break;
        }
        return {.kind = Kind::running};
    }

    std::mt19937_64 random_;
    Shape shape_;
    int steps_ = 0;
    int multipliers_ = 0;
};

std::string describe(const std::vector<Step>& steps) {
    std::string text;
    for (const Step& step : steps) {
        text += fmt::format(" {}:{}{}", step.number, name_of(step.kind), step.merges ? "+" : "");
        for (const Time number :
             {static_cast<Time>(step.rarity), static_cast<Time>(step.count), step.size, step.every}) {
            if (number != 0) text += fmt::format("/{}", number);
        }
        for (const auto& branch : step.branches) text += fmt::format(" [{} ]", describe(branch));
    }
    return text;
}

}  // namespace

const char* name_of(Kind kind) {
    constexpr std::array names{"map",    "filter", "rekey",      "flat_map",        "gather",   "running",
                               "timers", "window", "fork",       "async",           "by_clock", "sorted_sink",
                               "sink",   "latest", "session",    "trailing",        "counting", "join",
                               "lookup", "as_of",  "table_join", "foreign_key_join"};
    return names.at(static_cast<std::size_t>(kind));
}

std::vector<Record> Step::apply(Record record) const {
    const Number mixed = mix(record.value, number);
    if (kind == Kind::filter) return mixed % rarity == 0 ? std::vector{record} : std::vector<Record>();
    if (kind == Kind::rekey) return {{mixed % count, record.value, record.time}};
    const bool maps = kind == Kind::map || kind == Kind::async;
    if (maps && rarity != 0 && mixed % rarity == 0) throw std::runtime_error("an unlucky value");
    if (maps) return {{record.key, mixed, record.time}};
    std::vector<Record> children(mixed % rarity == 0 ? count : mixed % 4, record);
    for (std::size_t child = 0; child < children.size(); ++child) children[child].value = mix(mixed, child);
    return children;
}

Program random_program(std::uint64_t seed, const Shape& shape) { return Maker(seed, shape).program(); }

std::string describe(const Program& program) {
    return std::to_string(program.input.size()) + " records, delay " + std::to_string(program.max_delay) +
           (program.reads_a_file ? ", from a file," : ",") + describe(program.steps);
}

}  // namespace keyline::testing
