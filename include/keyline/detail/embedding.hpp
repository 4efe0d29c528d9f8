#pragma once

#include <keyline/detail/graph.hpp>
#include <keyline/task.hpp>

// The steps that run a host's coroutines, and its own sources and sinks.
namespace keyline::detail {

/// The calls for the rows of one batch, which may be under way together.
class AsyncCalls {
public:
    virtual ~AsyncCalls() = default;

    /// Keeps the row's result, or adds its failure.
    virtual Task<> call(std::size_t row, Failures& failures) = 0;
    /// Sets the rows and columns of `out` from the results in `[begin, end)`.
    virtual void results(std::size_t begin, std::size_t end, Produced& out) = 0;
};

/// One shard's copy of a function that returns a task.
class AsyncLogic {
public:
    virtual ~AsyncLogic() = default;

    /// The rows stay where they are until their calls have ended.
    virtual std::unique_ptr<AsyncCalls> calls_for(Records& in) = 0;
};

struct AsyncSpec {
    std::string name;
    Factory<AsyncLogic> make;
    bool sets_keys = false;
    /// The most calls at once, on all shards together.
    std::size_t concurrency = 0;
};

/// The core's end of a coroutine source. Only the coroutine's shard calls it.
class Intake {
public:
    virtual ~Intake() = default;

    /// After each record that the coroutine has emitted.
    virtual void note_emitted() = 0;
    virtual Task<> room() = 0;
};

/// One run's coroutine, and the records that it has emitted. Only its shard calls it.
class SourceLogic {
public:
    virtual ~SourceLogic() = default;

    /// Before `run`, if the job resumes.
    virtual void restore(std::string_view position) = 0;
    virtual Task<> run(Intake& intake) = 0;

    /// Removes the records, of which there are some.
    virtual Records take() = 0;
    /// The position after the last.
    virtual std::string save() const = 0;
};

struct CoroutineSourceSpec {
    /// Called once for each run.
    Factory<SourceLogic> make;
    std::string definition;
    std::size_t record_bytes = 0;
    bool is_endless = false;
};

/// One run's transactions. It gets one call at a time, from any thread.
class SinkLogic {
public:
    virtual ~SinkLogic() = default;

    virtual void write(Records& in, Failures& failures) = 0;
    /// Gives the encoded token.
    virtual std::string prepare(std::uint64_t number) = 0;
    virtual void commit(std::string_view token) = 0;
    virtual void abort() = 0;
};

struct CustomSinkSpec {
    /// Called once for each run.
    Factory<SinkLogic> make;
    std::string definition;
};

}  // namespace keyline::detail
