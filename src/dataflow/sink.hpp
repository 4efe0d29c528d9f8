#pragma once

#include "dataflow/batch.hpp"
#include "dataflow/snapshot.hpp"
#include "runtime/shard.hpp"

#include <keyline/running.hpp>

namespace keyline::dataflow {

class Committer;

/// One output of one run, written by one shard. Its constructor checks all that it can, and changes nothing.
class Sink {
public:
    virtual ~Sink() = default;

    /// Before the shards start. Takes back what was written after the checkpoint that the run starts from.
    virtual void open() = 0;
    virtual runtime::Task<> write(runtime::Shard& shard, std::string_view bytes) = 0;
    /// Makes what has been written complete in itself, at a barrier or at the end.
    virtual runtime::Task<> flush(runtime::Shard& shard) = 0;
    /// After the last `flush` of a run, whether the job has ended or is being stopped.
    virtual runtime::Task<> finish(runtime::Shard& /*shard*/) { co_return; }
    /// Runs beside the writing, on the same shard, and starts before it. The shard is notified of a stop.
    virtual runtime::Task<> pump(runtime::Shard& /*shard*/, const std::atomic<bool>& /*is_stopping*/) { co_return; }
    /// What a later run needs in order to go on from here. Called after `flush`.
    virtual std::string save() = 0;

    // These block, and are called away from the shards.
    /// Makes all that was flushed durable. It may run beside `write`.
    virtual void sync() = 0;
    /// Says that the checkpoint in which it was last saved is durable, or that a job without state has come to rest,
    /// by its end or by a stop. It may run beside `write`.
    virtual void confirm() {}
    /// Puts the output in its place, once the job has succeeded. After a crash it is called again, without `open`.
    virtual void publish() = 0;

    /// In bytes.
    virtual std::size_t largest_record() const { return SIZE_MAX; }
    /// Adds what it waits for, and its warnings. Any thread may call it.
    virtual void report(Summary& /*summary*/) const {}
    /// The paths that it writes.
    virtual std::vector<std::string> paths() const = 0;
};

struct SinkSetup {
    runtime::Platform& platform;
    const std::string& name;
    /// Empty if the job keeps no state.
    const std::string& state_folder;
    /// The job has finished, so only `publish` will be called.
    bool is_finished;
    const std::optional<std::string>& saved;
    /// Nothing will ever be published, so it writes in place, after what is there. It is saved before it is opened.
    bool is_endless = false;
    Committer* committer = nullptr;
    /// All sources end, and give the same records to another run.
    bool can_run_again = false;
};

/// Flushes the sink at a barrier and at the end, and saves it at a barrier.
runtime::Task<> pass_marker(Sink& sink, Part& part, Marker marker, runtime::Shard& shard);

/// The values that a sink takes: each record's bytes.
class TextColumn final : public Column {
public:
    ColumnPtr copy(Rows rows) const override {
        auto copied = std::make_unique<TextColumn>();
        copied->text = detail::gather(text, rows);
        return copied;
    }
    void append(std::span<Column* const> others) override {
        for (const Column* other : others) detail::append(text, static_cast<const TextColumn*>(other)->text);
    }

    ByteRows text;
};

}  // namespace keyline::dataflow
