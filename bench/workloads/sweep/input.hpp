#pragma once

#include "../records.hpp"

#include <keyline/keyline.hpp>

#include <algorithm>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

namespace keyline::sweep {

struct Event {
    std::int64_t key;
    std::int64_t other;
    std::int64_t value;
    std::chrono::milliseconds time;

    friend bool operator==(const Event&, const Event&) = default;
};
KEYLINE_FIELDS(Event, key, other, value, time)

enum class Skew : std::uint8_t { even, zipf, hot };

/// The records of one case, as `bench/harness/sweep/cases.py` describes them.
struct Maker {
    Event operator()(std::uint64_t index) const {
        const std::uint64_t random = bench::splitmix64(~index);
        const std::uint64_t key = skew == Skew::zipf                       ? zipf(index)
                                  : skew == Skew::hot && (random & 1) != 0 ? 0
                                                                           : even(index);
        return {static_cast<std::int64_t>(key), static_cast<std::int64_t>(even(random)),
                static_cast<std::int64_t>(random >> 54), std::chrono::milliseconds(index)};
    }

    std::string text_of(std::int64_t key) const {
        std::string text(key_bytes, 'x');
        std::uint64_t digits = 0x4040404040404040;
        for (unsigned place = 0; place < 6; ++place) digits |= (key >> 6 * place & 63ULL) << 8 * place;
        std::memcpy(text.data(), &digits, sizeof digits);
        return text;
    }

    Skew skew;
    bench::UniformKeys even;
    bench::ZipfKeys zipf;
    std::size_t key_bytes;
};

struct Input {
    Stream<NoKey, Event> plain() const { return job.generate(records, make); }

    Stream<std::string, Event> untimed() const {
        return job.generate(records, [make = make](std::uint64_t index) {
            const Event event = make(index);
            return KeyValue{make.text_of(event.key), event};
        });
    }

    Stream<std::string, Event> events() const { return untimed().with_time(&Event::time, span); }
    Stream<std::string, std::int64_t> values() const { return events().map(&Event::value); }

    /// The records with even values, and the rest.
    auto sides() const {
        return events().split([](const Event& event) { return event.value % 2 == 0; });
    }

    auto other_key() const {
        return [make = make](const Event& event) { return make.text_of(event.other); };
    }

    Job job;
    Maker make;
    std::uint64_t records;
    Duration span;
    Duration range;
    std::string folder;
    RunOptions options;
    /// What the host does once the job has started.
    std::function<void(RunningJob&)> drive = [](RunningJob&) {};
};

struct Row {
    std::string name;
    void (*build)(Input&);
    /// Its number of records, against that of the case.
    double scale = 1;
};
using Rows = std::vector<Row>;

Rows stateless_rows();
Rows keyed_rows();
Rows window_rows();
Rows join_rows();

void drain(const auto& stream) {
    stream.for_each([](const auto& value) { asm volatile("" : : "m"(value)); });
}

inline constexpr std::int64_t zero = 0;
inline constexpr std::plus<> add;

}  // namespace keyline::sweep
