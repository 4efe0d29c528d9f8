#include "base/diagnostic.hpp"
#include "cli/status/texts.hpp"
#include "job/views/live_tables.hpp"
#include "row/json_text.hpp"
#include "row/time_text.hpp"

#include <fmt/core.h>

#include <concepts>

namespace keyline::cli {
namespace {

/// The text of a JSON value. It is made from whatever the status has, so that an object is written as one list.
class Shown {
public:
    Shown(std::initializer_list<std::pair<std::string_view, Shown>> fields) {
        for (const auto& [name, value] : fields) text += fmt::format(R"(,"{}":{})", name, value.text);
        enclose("{", "}");
    }
    template <class Item>
    Shown(const std::vector<Item>& items) {
        for (const Item& item : items) text += "," + Shown(item).text;
        enclose("[", "]");
    }
    template <class Item>
    Shown(const std::optional<Item>& item) : text(item ? Shown(*item).text : "null") {}

    Shown(std::integral auto number) : text(fmt::format("{}", number)) {}
    Shown(std::chrono::duration<double> seconds) : text(fmt::format("{}", seconds.count())) {}
    Shown(Time time) : Shown(row::timestamp_text(time.time_since_epoch().count())) {}
    Shown(const row::Type& type) : Shown(type.to_string()) {}
    Shown(const std::string& words) : text(row::json_string(as_utf8(words))) {}

    Shown(const Wait& wait) : Shown({{"what", wait.what}, {"why", wait.why}, {"is_fault", wait.is_fault}}) {}
    Shown(const StateMetrics& state) : Shown({{"keys", state.keys}, {"bytes", state.bytes}}) {}
    Shown(const WatermarkMetrics& watermark);
    Shown(const StepMetrics& step);
    Shown(const PartitionMetrics& partition);
    Shown(const SourceMetrics& source);
    Shown(const LatencyMetrics& latency);
    Shown(const CheckpointMetrics& checkpoint);
    Shown(const MemoryMetrics& memory);
    Shown(const job::LiveTable& table);

    std::string text;

private:
    void enclose(std::string_view open, std::string_view close) { text.replace(0, 1, open).append(close); }
};

std::optional<std::string> awaited_by(const WatermarkMetrics& watermark) {
    if (watermark.source.empty()) return std::nullopt;
    const std::string part = watermark.partition ? fmt::format("partition {} of ", *watermark.partition) : "";
    return (watermark.awaits_end ? "the end of " : part) + "source " + watermark.source;
}

Shown::Shown(const WatermarkMetrics& watermark)
    : Shown({{"time", watermark.time},
             {"waiting_for", awaited_by(watermark)},
             {"source", watermark.source.empty() ? std::nullopt : std::optional(watermark.source)},
             {"partition", watermark.partition},
             {"awaits_end", watermark.awaits_end}}) {}

Shown::Shown(const StepMetrics& step)
    : Shown({{"name", step.name},
             {"type", step.kind},
             {"inputs", step.inputs},
             {"records_in", step.records_in},
             {"records_out", step.records_out},
             {"bad", step.bad},
             {"late", step.late},
             {"state", step.state},
             {"watermark", step.watermark}}) {}

Shown::Shown(const PartitionMetrics& partition)
    : Shown({{"lag_records", partition.lag_records},
             {"watermark", partition.watermark},
             {"holds_time", partition.holds_time}}) {}

Shown::Shown(const SourceMetrics& source)
    : Shown({{"name", source.name},
             {"lag_bytes", source.lag_bytes},
             {"lag_records", source.lag_records},
             {"partitions", source.partitions},
             {"connections", source.connections},
             {"has_ended", source.has_ended}}) {}

Shown::Shown(const LatencyMetrics& latency) {
    std::vector<std::chrono::duration<double>> bounds(LatencyMetrics::bounds);
    for (std::size_t bucket = 0; bucket < bounds.size(); ++bucket) bounds[bucket] = LatencyMetrics::bound(bucket);
    const std::vector<std::uint64_t> counts(latency.buckets.begin(), latency.buckets.end());
    text = Shown({{"bounds_seconds", bounds}, {"counts", counts}, {"sum_seconds", latency.sum}}).text;
}

Shown::Shown(const CheckpointMetrics& checkpoint)
    : Shown({{"duration_seconds", checkpoint.last_duration}, {"age_seconds", checkpoint.age}}) {}

Shown::Shown(const MemoryMetrics& memory)
    : Shown({{"budget_bytes", memory.budget_bytes},
             {"resident_bytes", memory.resident_bytes},
             {"disk_bytes", memory.disk_bytes}}) {}

Shown::Shown(const job::LiveTable& table)
    : Shown({{"name", table.name}, {"key", table.key_type}, {"row", table.row_type}}) {}

}  // namespace

std::string status_json(const JobStatus& status) {
    const Summary& summary = status.summary;
    const Shown shown{{"name", status.name},
                      {"phase", std::string(status.phase)},
                      {"healthy", status.troubles.empty()},
                      {"troubles", status.troubles},
                      {"waits", summary.waits},
                      {"warnings", summary.warnings},
                      {"restarts", status.restarts},
                      {"uptime_seconds", summary.elapsed},
                      {"shards", summary.shards},
                      {"records_in", summary.records_in},
                      {"records_out", summary.records_out},
                      {"bad", summary.bad},
                      {"late", summary.late},
                      {"is_busy", summary.is_busy},
                      {"latency", summary.latency},
                      {"checkpoints", summary.checkpoints},
                      {"last_checkpoint", summary.checkpoint},
                      {"memory", summary.memory},
                      {"sources", summary.sources},
                      {"steps", summary.steps}};
    return shown.text + "\n";
}

std::string health_json(const JobStatus& status) {
    const Shown shown{{"status", std::string(status.troubles.empty() ? "ok" : "failing")},
                      {"troubles", status.troubles}};
    return shown.text + "\n";
}

std::string tables_json(const job::LiveTables& live) { return Shown(live.tables).text + "\n"; }

}  // namespace keyline::cli
