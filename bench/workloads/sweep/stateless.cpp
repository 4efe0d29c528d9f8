// Sources, sinks, and the operators that have no state to spill.
#include "input.hpp"

#include <array>
#include <future>
#include <numeric>
#include <optional>

namespace keyline::sweep {
namespace {

constexpr double fast = 10;
constexpr double by_call = 0.1;

bool is_even(const Event& event) { return event.value % 2 == 0; }

struct Tally {
    void write(const Event& event) { sum += event.value; }
    std::int64_t prepare() const { return sum; }
    void commit(std::int64_t) const {}
    void abort() const {}

    std::int64_t sum = 0;
};

void from_range(Input& in) {
    std::vector<std::uint64_t> indexes(in.records);
    std::iota(indexes.begin(), indexes.end(), 0);
    drain(in.job.from_range(indexes).map(in.make));
}

void read_file(Input& in) {
    const Job writer("writer");
    writer.generate(in.records, in.make).write(in.folder + "/events.jsonl");
    writer.run();
    drain(in.job.read<Event>(in.folder + "/events.jsonl"));
}

void pushed(Input& in) {
    const auto input = in.job.input<NoKey, Event>();
    drain(input);
    in.drive = [&in, input](RunningJob&) {
        for (std::uint64_t index = 0; index < in.records; ++index) input.push(in.make(index));
        input.close();
    };
}

void coroutine_source(Input& in) {
    const auto emit_all = [&in](std::uint64_t next, Outlet<Event, std::uint64_t>& out) -> Task<> {
        for (; next < in.records; ++next) {
            out.emit(in.make(next), next + 1);
            co_await out.room();
        }
    };
    drain(in.job.source(0, emit_all));
}

void service(Input& in) {
    const auto service = in.job.serve<Event>([](const Requests<Event>& all) { return all.map(&Event::value); });
    in.drive = [&in, service](RunningJob& running) {
        std::array<std::future<std::int64_t>, 256> open;
        for (std::uint64_t index = 0; index < in.records + open.size(); ++index) {
            std::future<std::int64_t>& call = open[index % open.size()];
            if (call.valid()) call.get();
            if (index < in.records) call = service.call(in.make(index));
        }
        running.stop();
    };
}

void get_each(Input& in) {
    in.drive = [&in, counts = in.events().count()](RunningJob& running) {
        running.wait();
        for (std::uint64_t index = 0; index < in.records; ++index)
            running.get(counts, in.make.text_of(in.make(index).key)).value();
    };
}

}  // namespace

Rows stateless_rows() {
    return {
        {"generate", [](Input& in) { drain(in.plain()); }, fast},
        {"from_range", from_range},
        {"read", read_file},
        {"input", pushed},
        {"source", coroutine_source},
        {"map", [](Input& in) { drain(in.plain().map(&Event::value)); }, fast},
        {"filter", [](Input& in) { drain(in.plain().filter([](const Event& one) { return is_even(one); })); }, fast},
        {"filter_map",
         [](Input& in) {
             const auto if_even = [](const Event& one) { return is_even(one) ? std::optional(one.key) : std::nullopt; };
             drain(in.plain().filter_map(if_even));
         },
         fast},
        {"flat_map",
         [](Input& in) { drain(in.plain().flat_map([](const Event& one) { return std::array{one.key, one.other}; })); },
         fast},
        {"inspect", [](Input& in) { drain(in.plain().inspect([](const Event&) {})); }, fast},
        {"key_by", [](Input& in) { drain(in.plain().key_by(&Event::key)); }, fast},
        {"with_time", [](Input& in) { drain(in.plain().with_time(&Event::time, in.span)); }, fast},
        {"merge",
         [](Input& in) {
             drain(in.job.generate(in.records / 2, in.make).merge(in.job.generate(in.records / 2, in.make)));
         },
         fast},
        {"split",
         [](Input& in) {
             for (const auto& part : in.plain().split([](const Event& one) { return is_even(one); })) drain(part);
         },
         fast},
        {"gather", [](Input& in) { drain(in.plain().gather()); }, fast},
        {"map_async",
         [](Input& in) { drain(in.plain().map_async([](Event one) -> Task<std::int64_t> { co_return one.value; })); }},
        {"write", [](Input& in) { in.plain().write(in.folder + "/out.jsonl"); }},
        {"write_to", [](Input& in) { in.plain().write_to(Tally{}); }, fast},
        {"serve", service, by_call},
        {"get", get_each, by_call},
        {"into_singleton",
         [](Input& in) {
             const auto whole = in.events().count().into_singleton();
             drain(whole.map([](const auto& all) { return all.size(); }).final().values());
         },
         by_call},
    };
}

}  // namespace keyline::sweep
