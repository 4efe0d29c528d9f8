// The library's side of `bench/run sweep`, and the plain loops that are its floor. With no arguments, it lists its
// rows.
#include "input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <span>

namespace keyline::sweep {
namespace {

constexpr const char* usage =
    "usage: sweep [ROW|floor RECORDS KEYS even|zipf|hot KEY_BYTES SPAN_MS RANGE_MS BUDGET FOLDER]";

double seconds_of(const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// A state is a slot for the key and two numbers, found by the key's number, in memory or in a cached file.
void print_floor(const Input& in, std::uint64_t keys) {
    const bench::UniformKeys slot_of(std::min(keys, in.records));
    const std::size_t slot_bytes = in.make.key_bytes + 16;
    std::string slots(std::min(keys, in.records) * slot_bytes, '\0');
    std::ofstream(in.folder + "/slots") << slots;
    const int file = open((in.folder + "/slots").c_str(), O_RDONLY | O_CLOEXEC);
    const auto per_record = [&](const auto& touch) {
        const auto loop = [&] {
            for (std::uint64_t index = 0; index < in.records; ++index) {
                const Event event = in.make(index);
                asm volatile("" : : "m"(event));
                touch(slot_of(event.key) * slot_bytes);
            }
        };
        return seconds_of(loop) / static_cast<double>(in.records);
    };
    const double making = per_record([](std::size_t) {});
    const double touching = per_record([&](std::size_t at) { ++slots[at]; });
    const double reading = per_record([&](std::size_t at) {
        if (in.options.memory_bytes != 0 && pread(file, slots.data(), slot_bytes, static_cast<off_t>(at)) < 0)
            throw Error("cannot read the file of slots");
    });
    close(file);
    fmt::print(R"({{"making": {}, "touching": {}}})"
               "\n",
               making, std::max({making, touching, reading}) - making);
}

void print_run(const Row& row, Input& in) {
    row.build(in);
    Summary summary;
    const double seconds = seconds_of([&] {
        RunningJob running = in.job.start(in.options);
        in.drive(running);
        summary = running.wait();
    });
    if (summary.records_in + 1 < in.records) throw Error("some records were not read");
    // Checkpoints write state too, but do not read it back.
    const std::uint64_t spilled = summary.checkpoints != 0 ? summary.state_entries_read : summary.state_entries_written;
    fmt::print(R"({{"seconds": {}, "spilled": {}}})"
               "\n",
               seconds, spilled);
}

void run(std::span<const std::string> words) {
    Rows rows = stateless_rows();
    const std::size_t stateless = rows.size();
    for (const Rows& more : {keyed_rows(), window_rows(), join_rows()})
        rows.insert(rows.end(), more.begin(), more.end());
    if (words.empty()) {
        for (std::size_t i = 0; i < rows.size(); ++i)
            fmt::print("{} {} {:d}\n", rows[i].name, rows[i].scale, i >= stateless);
        return;
    }
    if (words.size() != 9) throw Error(usage);
    const auto number = [&](std::size_t place) { return std::stoull(words[place]); };
    const std::uint64_t keys = number(2);
    const Skew skew = words[3] == "zipf" ? Skew::zipf : words[3] == "hot" ? Skew::hot : Skew::even;
    Input in{.job = Job("sweep"),
             .make = {skew, bench::UniformKeys(keys), bench::ZipfKeys(keys), std::max<std::size_t>(number(4), 8)},
             .records = number(1),
             .span = std::chrono::milliseconds(number(5)),
             .range = std::chrono::milliseconds(number(6)),
             .folder = words[8],
             .options = {.memory_bytes = number(7)}};
    if (words[0] == "floor") return print_floor(in, keys);
    const auto row = std::ranges::find(rows, words[0], &Row::name);
    if (row == rows.end()) throw Error(usage);
    print_run(*row, in);
}

}  // namespace
}  // namespace keyline::sweep

int main(int count, char** words) try {
    keyline::sweep::run(std::vector<std::string>(words + 1, words + count));
    return 0;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "sweep: %s\n", failure.what());
    return 1;
}
