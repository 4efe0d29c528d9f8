#pragma once

#include <keyline/job.hpp>

namespace keyline {

struct SimulatorOptions {
    /// If 0, the seed picks a number, and another after each crash.
    unsigned shards = 0;
    /// It may be far less than a real run takes. If 0, the seed picks it, mostly so small that state spills.
    std::size_t memory_bytes = 0;
    OnError on_error = OnError::stop;
    /// What the wall clock shows until `advance` moves it.
    Time start = std::chrono::sys_days(std::chrono::year(2100) / 1 / 1);
};

/// Runs a job on the calling thread, with a clock and a disk of its own. The seed decides all that timing would: the
/// shards' turns, where batches are cut, the order in which sources are read, and when checkpoints and crashes come.
/// The same seed and calls give the same run.
///
/// While it lives, it reads the job's inputs, and can read them again after a crash; they are empty and open
/// afterwards. The job is fixed when it first runs. Each method that runs it throws `Error` if it fails.
class Simulator {
public:
    /// Throws `Error` if something else is reading the job's inputs.
    Simulator(const Job& job, std::uint64_t seed, const SimulatorOptions& options = {});
    Simulator(const Simulator&) = delete;
    Simulator& operator=(const Simulator&) = delete;
    ~Simulator();

    /// Gives a vector that the stream's records are added to: `KeyValue`s, or values if it has no keys. It lives as
    /// long as the simulator. As from a file, what a crash undoes is taken out again. Call it before the job first
    /// runs.
    template <class K, class V, Order O, Delivery D>
    const auto& watch(const Stream<K, V, O, D>& stream) {
        constexpr bool has_keys = !std::is_same_v<K, NoKey>;
        const auto seen = std::make_shared<std::vector<std::conditional_t<has_keys, KeyValue<K, V>, V>>>();
        add_watch(
            detail::Internals::link(stream),
            [seen](const detail::Records& in) {
                const auto input = detail::Input<K, V>::of(in);
                for (std::size_t row = 0; row < in.size; ++row) {
                    if constexpr (has_keys)
                        seen->push_back({input.key(row), input.values[row]});
                    else
                        seen->push_back(input.values[row]);
                }
            },
            [seen](std::size_t size) {
                while (seen->size() > size) seen->pop_back();
            });
        return *seen;
    }

    /// Goes on until all that has been pushed is through the job, and in a checkpoint. Calls of `map_async` that wait
    /// for the clock or for a callback go on waiting, and so do the results after theirs, and the checkpoint.
    void run();
    /// Runs, and moves the wall clock, stopping to run again wherever a clock timer or a sleep is due, and at the end.
    void advance(Duration time);
    /// Goes on for as long as the seed says, and then cuts the power. The next call resumes from the last checkpoint.
    void crash();
    /// Closes all inputs, and runs the job to its end. While tasks wait, it moves the clock as far as they need, or
    /// else gives other threads five seconds to call them back. The counts are those since the last crash.
    Summary finish();

    /// The key's value in a table of the job, once all that has been pushed is through it.
    template <class Keyed>
    std::optional<typename Keyed::Value> get(const Keyed& table, const typename Keyed::Key& key) {
        return detail::value_in(table, key, states());
    }
    template <class T, Bound B>
    std::optional<T> get(const Singleton<T, B>& singleton) {
        return get(singleton, {});
    }

    /// As `RunningJob::scan`, once all that has been pushed is through the job.
    template <class Keyed, class F>
    void scan(const Keyed& table, F f) {
        detail::scan_table(table, f, states());
    }

    // The job's files are on the simulated disk.
    void write_file(const std::string& path, std::string contents);
    std::optional<std::string> read_file(const std::string& path) const;

private:
    struct World;

    void add_watch(const detail::Link& stream, std::function<void(const detail::Records&)> append,
                   std::function<void(std::size_t)> truncate);
    /// Once all that has been pushed is through the job.
    detail::StatesOfRun states();

    std::unique_ptr<World> world_;
};

}  // namespace keyline
