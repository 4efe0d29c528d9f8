#pragma once

#include <keyline/error.hpp>
#include <keyline/metrics.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace keyline {

inline constexpr unsigned most_shards = 256;
inline constexpr std::size_t least_memory_bytes = 64 << 20;

/// What becomes of a record that cannot be decoded or for which a function throws.
enum class OnError : std::uint8_t {
    stop,    ///< The job fails, after all that came before the record.
    reject,  ///< The record is set aside in the rejects file.
};

struct RunOptions {
    /// 0 for one on each core that the process may use.
    unsigned shards = 0;
    /// The budget for state and for records in flight. 0 for a quarter of what the process may use, or for half of
    /// what its other jobs leave, if that is less.
    std::size_t memory_bytes = 0;
    /// The folder for checkpoints, from which the job resumes. If empty, the job starts afresh and keeps nothing.
    std::string state_dir{};
    /// Stretched when checkpoints would take over a tenth of the time.
    std::chrono::microseconds checkpoint_every = std::chrono::seconds(1);
    /// The names of operators, sources and sinks whose saved state is dropped.
    std::vector<std::string> reset{};
    OnError on_error = OnError::stop;
    /// Where bad and late records go, as JSON: a topic, or a file that is created when needed. If empty,
    /// `NAME.rejects.jsonl`.
    std::string rejects{};
    /// Reads spilled state past the page cache.
    bool direct_io = false;
    /// Stops, as `RunningJob::stop` does, once endless sources have read all that they had when the run started.
    bool until_end = false;
    /// How long a stop waits for the calls of `map_async`. It then destroys them, and the next run makes them again.
    /// If a source cannot be read again, this counts from the last call that ended, and their records are set aside.
    std::chrono::microseconds stop_grace = std::chrono::seconds(2);
};

/// Something that holds a job up, such as a broker that does not answer.
struct Wait {
    std::string what;
    std::string why;
    bool is_fault = true;  ///< False if all works, and there is only nothing to read.
};

/// The counts of one run.
struct Summary {
    std::uint64_t records_in = 0;   ///< Read from all sources, bad ones too.
    std::uint64_t records_out = 0;  ///< Given to all sinks.
    std::uint64_t bad = 0;
    std::uint64_t late = 0;
    std::uint64_t bytes_in = 0;        ///< Read from files, as they are stored.
    std::uint64_t bytes_expected = 0;  ///< The size of those files, where it is known.
    std::uint64_t checkpoints = 0;
    std::uint64_t state_entries_read = 0;  ///< From the store and to it.
    std::uint64_t state_entries_written = 0;
    unsigned shards = 0;
    std::chrono::duration<double> elapsed{};
    bool resumed = false;           ///< It went on from a checkpoint.
    bool already_finished = false;  ///< That checkpoint was the end of the job, so it did nothing.
    bool stopped = false;           ///< `stop` ended it before its input did.
    std::string rejects;            ///< The rejects file, if a record went there.
    std::vector<std::string> warnings;
    /// The last hundred followed files that may have had records which could not be read.
    std::vector<std::string> losses;
    std::vector<Wait> waits;  ///< At this moment.

    std::vector<StepMetrics> steps;  ///< Each after those that it reads.
    std::vector<SourceMetrics> sources;
    LatencyMetrics latency;
    std::optional<CheckpointMetrics> checkpoint;  ///< Unset until there has been one.
    MemoryMetrics memory;
    bool is_busy = false;  ///< Some input has been taken, and is not yet through the job.
};

namespace detail {
class Run;
struct Internals;
struct StatesOfRun;
}  // namespace detail

/// A running job. Any thread may call its methods. Destroying it stops the job and joins the shards.
class RunningJob {
public:
    RunningJob(RunningJob&& other) noexcept;
    RunningJob& operator=(RunningJob&& other) noexcept;
    ~RunningJob();

    /// Asks for a last checkpoint and then a stop. Open windows are saved, not emitted.
    void stop() noexcept;

    /// Blocks until the job ends. Throws the earliest error from any shard, or `Unanswered`.
    Summary wait();

    /// Whether the job ended within `timeout`.
    bool wait_for(std::chrono::microseconds timeout);

    /// Blocks until all that was read or pushed before the call is in a checkpoint. Throws `Error` if the job has no
    /// state folder, or has failed.
    void checkpoint();

    /// The counts so far.
    Summary metrics() const;

    /// The key's value in a table of this job, as of now, or once the job has ended, as of its end.
    template <class Keyed>
    std::optional<typename Keyed::Value> get(const Keyed& table, const typename Keyed::Key& key) const;
    /// The same for a `Singleton`.
    template <class Single>
        requires std::is_empty_v<typename Single::Key>
    std::optional<typename Single::Value> get(const Single& singleton) const {
        return get(singleton, {});
    }

    /// Calls `f(key, value)` on this thread for the entries of a table, in no order, until it returns false, if it
    /// returns anything. The job goes on meanwhile, so a key that is there throughout comes once, with a value that it
    /// had during the scan.
    template <class Keyed, class F>
    void scan(const Keyed& table, F f) const;

private:
    friend struct detail::Internals;
    friend class detail::Run;

    explicit RunningJob(std::unique_ptr<detail::Run> run);
    detail::StatesOfRun states() const;

    std::unique_ptr<detail::Run> run_;
};

/// The shard that is calling a function of the job, from 0. It does not change during a call, so a loop over a
/// batch asks only once.
[[gnu::const]] unsigned this_shard() noexcept;

}  // namespace keyline
