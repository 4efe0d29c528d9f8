#include "library/switchboard.hpp"

namespace keyline::testing {
namespace {

class MapAsync : public OnShards {
protected:
    Stream<NoKey, Number> numbers(Number count) const { return job.generate(count, std::identity{}); }

    Switchboard board;
    Census& census = board.census;
};
INSTANTIATE_TEST_SUITE_P(Shards, MapAsync, shard_counts);

TEST_P(MapAsync, KeepsOrderAndItsBoundAndSetsKeys) {
    const auto call = [this](Number number) -> Task<KeyValue<Number, std::string>> {
        const Census::Member member(census);
        if (number % 3 != 0) co_await sleep_for(Duration(number * 7919 % 500));
        co_return KeyValue{number % 5, std::to_string(number)};
    };
    const auto out = collect(numbers(3'000).map_async(call, concurrency(40)));
    run();
    Entries<Number, std::string> expected;
    for (const Number number : numbers_below(3'000)) expected.emplace_back(number % 5, std::to_string(number));
    EXPECT_EQ(*out, expected);
    EXPECT_LE(census.peak, 40);
    EXPECT_EQ(census.alive, 0);
}

TEST_P(MapAsync, OverlapsATrickleAndGivesEachResultOnceTheEarlierOnesAreOut) {
    const auto input = job.input<NoKey, Number>();
    std::atomic<Number> out = 0;
    input.map_async(board.asking(), concurrency(8)).gather().for_each([&](Number n) { EXPECT_EQ(n, out++); });
    RunningJob running = job.start({.shards = GetParam()});
    std::vector<Callback<Number>> calls;
    for (const Number number : numbers_below(8)) {
        input.push(number);
        calls.push_back(board.wait_for(number));
    }
    input.push(8);
    for (const Number number : {2, 1, 4}) calls[number](number);
    calls.push_back(board.wait_for(8));
    EXPECT_EQ(out, 0U);
    calls[0](0);
    EXPECT_TRUE(comes_true([&] { return out == 3; }));
    for (const Number number : numbers_below(9)) calls[number](number < 3 ? 99 : number);
    input.close();
    EXPECT_EQ(running.wait().records_out, 9U);
    EXPECT_EQ(census.peak, 8);
}

TEST_P(MapAsync, AThrowAFailedCallbackAndADroppedOneAreBadRecords) {
    const auto out = collect(numbers(600).map_async([](Number number) -> Task<Number> {
        Completion<> done;
        if (number == 100) done.callback().fail("refused");
        if (number == 200) done.callback();
        if (number == 100 || number == 200 || number == 300) co_await done;
        co_await sleep_for(10us);
        if (number == 400) throw std::runtime_error("thrown");
        co_return number;
    }));
    EXPECT_EQ(run_rejecting().bad, 4U);
    std::vector<Number> expected = numbers_below(600);
    std::erase_if(expected, [](Number number) { return number % 100 == 0 && number % 500 != 0; });
    EXPECT_EQ(*out, expected);
    for (const char* reason : {"refused", "without being called", "hand out its callback()", "thrown"})
        EXPECT_TRUE(has(*folder.read("rejects.jsonl"), reason)) << reason;
}

TEST_P(MapAsync, AFailureDoesNotWaitForLaterCalls) {
    for (const bool is_downstream : {false, true}) {
        const Job failing{"failing"};
        const auto call = [this, is_downstream](Number number) -> Task<Number> {
            const Census::Member member(census);
            co_await sleep_for(number > 300 ? Duration(1h) : Duration(100));
            if (number == 300 && !is_downstream) throw std::runtime_error("bad number");
            co_return number;
        };
        // With fewer at once, the calls of a shard that is ahead could leave none for record 300.
        failing.generate(5'000, std::identity{})
            .map_async(call, concurrency(5'000))
            .gather()
            .for_each([](Number number) {
                if (number == 300) throw std::runtime_error("bad number");
            });
        const std::string error = error_of([&] { failing.run({.shards = GetParam()}); });
        EXPECT_TRUE(has(error, "record 300") && has(error, "bad number")) << error;
        EXPECT_EQ(census.alive, 0);
    }
}

TEST_P(MapAsync, AStopDestroysCallsThatOutlastItsGraceAndTheNextRunMakesThemAgain) {
    const auto out = collect(numbers(3).map_async(board.asking()));
    const RunOptions options{.shards = GetParam(), .state_dir = folder.path("state"), .stop_grace = 20ms};
    RunningJob running = job.start(options);
    const std::vector late{board.wait_for(0), board.wait_for(1), board.wait_for(2)};
    running.stop();
    const Summary summary = running.wait();
    EXPECT_TRUE(summary.stopped && has(summary.warnings.at(0), "stop_grace"));
    EXPECT_EQ(census.alive, 0);
    late[0](7);

    running = job.start(options);
    late[1](7);
    for (const Number number : numbers_below(3)) board.wait_for(number)(number);
    EXPECT_FALSE(running.wait().stopped);
    EXPECT_EQ(*out, numbers_below(3));
}

TEST_P(MapAsync, AStopGivesBackThePushedRecordsWhoseCallsHangAndKeepsAllOthers) {
    constexpr Number count = 900;
    const auto input = job.input<Number, std::string>();
    std::atomic<bool> hangs = true;
    const auto call = [&](Number key, std::string text) -> Task<Number> {
        const Census::Member member(census);
        if (hangs && key % 3 == 1) co_await sleep_for(1h);
        co_return text.size();
    };
    // There are more calls that hang than permits, so the last records are never called.
    const auto sizes = input.map_async(call, concurrency(50)).reduce(std::plus{});
    const RunOptions options{.shards = GetParam(),
                             .state_dir = folder.path("state"),
                             .rejects = folder.path("rejects.jsonl"),
                             .stop_grace = 20ms};
    const auto text_of = [](Number key) { return std::string(20 + key, 'x'); };
    for (const Number key : numbers_below(count)) input.push(key, text_of(key));
    RunningJob running = job.start(options);
    running.stop();
    std::vector<KeyValue<Number, std::string>> unanswered;
    try {
        running.wait();
    } catch (const Unanswered& error) {
        unanswered = error.records<Number, std::string>();
        EXPECT_EQ(error.size(), unanswered.size());
        EXPECT_TRUE((error.records<NoKey, std::string>().empty()));
    }
    EXPECT_EQ(census.alive, 0);
    EXPECT_EQ(running.metrics().bad, unanswered.size());
    std::vector<KeyValue<Number, std::string>> missing;
    for (const Number key : numbers_below(count)) {
        if (!running.get(sizes, key)) missing.push_back({key, text_of(key)});
    }
    EXPECT_EQ(unanswered, missing);
    EXPECT_TRUE(missing.size() >= count / 3 && missing.size() < count) << missing.size();

    hangs = false;
    running = job.start(options);
    for (const auto& [key, text] : unanswered) input.push(key, text);
    input.close();
    EXPECT_TRUE(running.wait().resumed);
    for (const Number key : numbers_below(count)) ASSERT_EQ(running.get(sizes, key), text_of(key).size());
}

TEST_P(MapAsync, AStopWithoutStateKeepsTheOutputOfTheOthersAndTellsACaller) {
    const auto service = job.serve<Number>(
        [this](const Requests<Number>& requests) { return requests.entries().map_async(board.asking()); },
        {.timeout = 100ms});
    const auto input = job.input<NoKey, Number>();
    input.map_async(board.asking()).write(folder.path("out.jsonl"));
    RunningJob running = job.start({.shards = GetParam(), .rejects = folder.path("rejects.jsonl"), .stop_grace = 20ms});
    std::future<Number> response = service.call(7);
    input.push(0);
    input.push(1);
    const std::vector hanging{board.wait_for(7), board.wait_for(0)};
    board.wait_for(1)(11);
    running.stop();
    EXPECT_TRUE(has(error_of([&] { running.wait(); }), "for 2 of its records"));
    EXPECT_EQ(folder.read("out.jsonl"), "11\n");
    try {
        response.get();
        ADD_FAILURE();
    } catch (const CallError& error) {
        EXPECT_GE(error.cause(), CallError::Cause::timed_out);
    }
}

TEST_P(MapAsync, ACheckpointCoversAllThatWasPushedBeforeIt) {
    constexpr Number count = 3'000;
    const auto input = job.input<NoKey, Number>();
    const auto slow = [](Number number) -> Task<Number> {
        co_await sleep_for(100us);
        co_return number;
    };
    const auto repeating = input.map_async(slow).weaken<Delivery::at_least_once>();
    const auto greatest = repeating.reduce(idempotent([](Number one, Number other) { return std::max(one, other); }));
    const auto seen = repeating.assume_exactly_once("nothing is pushed twice").count();
    for (const Number number : numbers_below(count)) input.push(number);
    RunningJob running = job.start({.shards = GetParam(), .state_dir = folder.path("state")});
    running.checkpoint();
    EXPECT_EQ(running.get(seen), count);
    EXPECT_EQ(running.get(greatest), count - 1);
}

}  // namespace
}  // namespace keyline::testing
