#include "base/diagnostic.hpp"
#include "cli/status/texts.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <utility>

namespace keyline::cli {
namespace {

std::string label(std::string_view name, const std::string& value) {
    return fmt::format(R"({}="{}")", name,
                       absl::StrReplaceAll(as_utf8(value), {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}));
}

double seconds_of(Time time) { return std::chrono::duration<double>(time.time_since_epoch()).count(); }

/// Families of samples. One that gets no sample is left out.
class Exposition {
public:
    /// It is a counter if its name ends in `_total`.
    Exposition& family(std::string_view name, std::string_view help, std::string_view type = "gauge") {
        name_ = name;
        head_ = fmt::format("# HELP keyline_{0} {1}\n# TYPE keyline_{0} {2}\n", name, help,
                            name.ends_with("_total") ? "counter" : type);
        return *this;
    }

    void add(auto value, std::string_view labels = "", std::string_view suffix = "") {
        text += std::exchange(head_, "");
        text += fmt::format("keyline_{}{}{} {}\n", name_, suffix, labels.empty() ? "" : fmt::format("{{{}}}", labels),
                            value);
    }

    std::string text;

private:
    std::string_view name_;
    std::string head_;
};

void expose_job(const JobStatus& status, Exposition& out) {
    const Summary& summary = status.summary;
    out.family("job_info", "The job's name.").add(1, label("name", status.name));
    out.family("healthy", "1 while the health check passes.").add(status.troubles.empty() ? 1 : 0);
    out.family("restarts_total", "New runs after an outage. Each starts the other counters at 0.").add(status.restarts);
    out.family("uptime_seconds", "Time since this run started.").add(summary.elapsed.count());
    out.family("shards", "Threads that the job runs on.").add(summary.shards);
    out.family("records_in_total", "Records read from all sources, bad ones too.").add(summary.records_in);
    out.family("records_out_total", "Records given to all sinks.").add(summary.records_out);
    out.family("rejects_total", "Records set aside.").add(summary.bad, R"(kind="bad")");
    out.add(summary.late, R"(kind="late")");
    out.family("memory_budget_bytes", "The memory budget.").add(summary.memory.budget_bytes);
    out.family("memory_resident_bytes", "Memory that the process holds.").add(summary.memory.resident_bytes);
    out.family("state_disk_bytes", "Files of spilled and checkpointed state.").add(summary.memory.disk_bytes);
    out.family("state_reads_total", "Entries read from the store.").add(summary.state_entries_read);
    out.family("state_writes_total", "Entries written to the store.").add(summary.state_entries_written);
    out.family("checkpoints_total", "Checkpoints committed.").add(summary.checkpoints);
    if (!summary.checkpoint) return;
    const auto [last, total, age] = *summary.checkpoint;
    out.family("checkpoint_seconds_total", "Time that checkpoints have taken.").add(total.count());
    out.family("checkpoint_duration_seconds", "Time that the last checkpoint took.").add(last.count());
    out.family("checkpoint_age_seconds", "Time since the last checkpoint. An idle job takes none.").add(age.count());
}

void expose_latency(const LatencyMetrics& latency, Exposition& out) {
    out.family("latency_seconds", "From taking a chunk of input until it is through the job, sampled.", "histogram");
    std::uint64_t count = 0;
    for (std::size_t bucket = 0; bucket < latency.buckets.size(); ++bucket) {
        const std::chrono::duration<double> bound = LatencyMetrics::bound(bucket);
        count += latency.buckets[bucket];
        out.add(count, label("le", bucket < LatencyMetrics::bounds ? fmt::format("{}", bound.count()) : "+Inf"),
                "_bucket");
    }
    out.add(latency.sum.count(), "", "_sum");
    out.add(count, "", "_count");
}

void expose_steps(const std::vector<StepMetrics>& steps, Exposition& out) {
    const auto of = [](const StepMetrics& step) { return label("step", step.name); };
    out.family("step_info", "Whether a step is a source or a sink, or else its verb.");
    for (const StepMetrics& step : steps) out.add(1, of(step) + "," + label("type", step.kind));
    out.family("step_records_in_total", "Records given to a step.");
    for (const StepMetrics& step : steps) out.add(step.records_in, of(step));
    out.family("step_records_out_total", "Records that a step has emitted, or a sink has written.");
    for (const StepMetrics& step : steps) out.add(step.records_out, of(step));
    out.family("step_rejects_total", "Records that a step has set aside.");
    for (const StepMetrics& step : steps) {
        out.add(step.bad, of(step) + R"(,kind="bad")");
        out.add(step.late, of(step) + R"(,kind="late")");
    }
    out.family("step_state_keys", "Keys that a step has in memory.");
    for (const StepMetrics& step : steps) {
        if (step.state) out.add(step.state->keys, of(step));
    }
    out.family("step_state_bytes", "Memory that a step's state takes.");
    for (const StepMetrics& step : steps) {
        if (step.state) out.add(step.state->bytes, of(step));
    }
    out.family("watermark_seconds", "How far event time has come at a step, since 1970.");
    for (const StepMetrics& step : steps) {
        if (step.watermark && step.watermark->time) out.add(seconds_of(*step.watermark->time), of(step));
    }
    out.family("watermark_waiting_for", "The source, and any partition, that holds a step's watermark back.");
    for (const StepMetrics& step : steps) {
        if (!step.watermark || step.watermark->source.empty()) continue;
        std::string labels = of(step) + "," + label("source", step.watermark->source);
        if (const std::optional<std::uint32_t> partition = step.watermark->partition)
            labels += fmt::format(R"(,partition="{}")", *partition);
        out.add(1, labels);
    }
}

void expose_sources(const std::vector<SourceMetrics>& sources, Exposition& out) {
    const auto add_known = [&](std::optional<std::uint64_t> SourceMetrics::* field) {
        for (const SourceMetrics& source : sources) {
            if (source.*field) out.add(*(source.*field), label("source", source.name));
        }
    };
    const auto for_partitions = [&](const auto& add) {
        for (const SourceMetrics& source : sources) {
            for (std::size_t number = 0; number < source.partitions.size(); ++number)
                add(source.partitions[number],
                    label("source", source.name) + "," + label("partition", std::to_string(number)));
        }
    };
    out.family("source_lag_bytes", "Bytes of its files that a source has not read.");
    add_known(&SourceMetrics::lag_bytes);
    out.family("source_lag_records", "Records that a source has not read.");
    add_known(&SourceMetrics::lag_records);
    out.family("source_connections", "Clients that are connected to a source.");
    add_known(&SourceMetrics::connections);
    out.family("source_syncs_total", "Syncs of a source's log of requests.");
    add_known(&SourceMetrics::syncs);
    out.family("partition_lag_records", "Offsets of a partition that have not been read.");
    for_partitions([&](const PartitionMetrics& one, const std::string& labels) { out.add(one.lag_records, labels); });
    out.family("partition_watermark_seconds", "How far event time has come in a partition, since 1970.");
    for_partitions([&](const PartitionMetrics& one, const std::string& labels) {
        if (one.watermark) out.add(seconds_of(*one.watermark), labels);
    });
}

}  // namespace

std::string metrics_text(const JobStatus& status) {
    Exposition out;
    expose_job(status, out);
    expose_latency(status.summary.latency, out);
    expose_steps(status.summary.steps, out);
    expose_sources(status.summary.sources, out);
    return std::move(out.text);
}

}  // namespace keyline::cli
