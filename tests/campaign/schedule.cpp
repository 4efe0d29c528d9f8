#include "campaign/schedule.hpp"

#include <fmt/core.h>

#include <set>

namespace keyline::testing {
namespace {

using Fault = runtime::SimulatedDisk::Fault;

constexpr const char* state_name = "jobs/state";
constexpr const char* manifest_path = "jobs/state/manifest";
/// A job whose clock ticks always has another step to take, so it hangs by taking too many.
constexpr std::uint64_t steps_of_a_hang = 50'000'000;

/// Most jobs are small, since the faults at a few checkpoints find more than many records do.
Program program_of(std::uint64_t seed) {
    const std::uint64_t mixed = mix(seed, 1);
    return random_program(mixed, {.most_records = mixed % 128 == 0 ? 1500U : 130U, .most_steps = 4});
}

void collect_kinds(const std::vector<Step>& steps, std::set<std::string>& kinds) {
    for (const Step& step : steps) {
        kinds.insert(name_of(step.kind));
        for (const auto& branch : step.branches) collect_kinds(branch, kinds);
    }
}

const char* name_of_failure(const std::string& message) {
    const auto has = [&](const char* part) { return message.find(part) != std::string::npos; };
    if (has("simulated-store")) return "failed calls of the store";
    if (has("cannot read")) return "failed reads";
    if (has("cannot write")) return "failed writes";
    return has("cannot sync") ? "failed syncs" : "other failed calls";
}

}  // namespace

Schedule::Schedule(std::uint64_t seed, Tally& tally)
    : tally_(tally), job_(program_of(seed), seed), keeps_state_(!one_in(16)), story_(describe(job_.program)) {
    const std::string last_sink = sink_name(job_.program.steps.back());
    if (keeps_state_ && one_in(5)) broker_.emplace().follow(*job_.graph, last_sink);
    if (keeps_state_ && one_in(5)) database_.emplace().follow(*job_.graph, last_sink, job_.disk);

    std::set<std::string> kinds;
    collect_kinds(job_.program.steps, kinds);
    if (broker_) kinds.insert("transactions");
    if (database_) kinds.insert("a custom sink");
    for (const std::string& kind : kinds) ++tally_["jobs with " + kind];
}

void Schedule::play() {
    for (std::uint64_t runs = 1 + job_.random() % 5; runs > 0; --runs) {
        const bool has_finished = run(one_in(8) ? Ending::stop : one_in(4) ? Ending::kill : Ending::disk_fault);
        if (one_in(2)) cut_power();
        check_what_is_visible();
        if (has_finished) break;
    }
    if (!run(Ending::none)) throw Violation{"the job has ended without finishing"};
    if (keeps_state_) cut_power();
    check_what_is_visible();
    check_result();

    const runtime::SimulatedDisk::Mishaps& mishaps = job_.disk.mishaps();
    tally_["short reads"] += mishaps.short_reads;
    tally_["short writes"] += mishaps.short_writes;
    tally_["unsynced names lost"] += mishaps.lost_names;
    tally_["unsynced files lost"] += mishaps.lost_files;
    tally_["unsynced files torn"] += mishaps.torn_files;
    ++tally_["schedules"];
}

std::uint64_t Schedule::pick_size(unsigned most_bits) {
    const std::uint64_t limit = std::uint64_t{2} << job_.random() % most_bits;
    return job_.random() % limit;
}

void Schedule::note(const std::string& event) {
    ++tally_[event];
    story_ += "; " + event;
}

bool Schedule::run(Ending ending) {
    // No checkpoint may pass the record that stops a run, or a later run would not set it aside.
    const OnError on_error = ending != Ending::none && one_in(4) ? OnError::stop : OnError::reject;
    bool has_finished = false;
    try {
        const bool fails_early = ending == Ending::disk_fault && one_in(5);
        if (fails_early) arm_disk();
        start(on_error);
        bring_to(fails_early ? Ending::none : ending);
        dataflow::Execution& execution = simulation_->execution();
        has_finished = execution.is_over() && !execution.summary().stopped;
        if (!has_finished) note(execution.is_over() ? "stops" : "kills");
    } catch (const Error& error) {
        note_failure(error.what(), on_error);
    }
    if (simulation_) note_end_of_run();
    job_.disk.fail_after(0, Fault::crash);  // No destructor may tidy up.
    simulation_.reset();
    job_.disk.repair();
    return has_finished;
}

void Schedule::start(OnError on_error) {
    const auto shards = static_cast<unsigned>(1 + job_.random() % (one_in(8) ? 16 : 4));
    RunOptions options = job_.options(keeps_state_ ? state_name : "", shards);
    if (options.memory_bytes != 0) options.memory_bytes = shards * (std::size_t{2048} << job_.random() % 8);
    options.on_error = on_error;
    story_ += fmt::format("\n{} shards, {} bytes", shards, options.memory_bytes);
    const std::size_t least_chunk_bytes = std::max<std::size_t>(job_.program.input.size() / 6, 8);
    simulation_.emplace(job_.graph, options, job_.disk, job_.random(),
                        broker_ ? broker_->committer(job_.disk) : dataflow::MakeCommitter(), least_chunk_bytes);
    const std::optional<checkpoint::Manifest> found = manifest();
    first_epoch_ = found ? found->snapshot.epoch : 0;
    steps_per_checkpoint_ = shards * (std::uint64_t{16} << job_.random() % 6);
    // A slow store is read on other threads.
    if (one_in(3)) simulation_->platform().disk_latency = runtime::Duration(100 << job_.random() % 8);
    ++tally_["runs"];
    check_what_is_written();
    if (first_epoch_ != 0 && !simulation_->execution().is_over()) note("runs resumed from a checkpoint");
}

void Schedule::bring_to(Ending ending) {
    dataflow::Execution& execution = simulation_->execution();
    if (ending != Ending::none) {
        const std::uint64_t checkpoints = job_.random() % 4;
        advance(steps_of_a_hang,
                [&] { return execution.conductor().checkpoints() >= checkpoints || execution.feed().has_ended(); });
        advance(pick_size(9));
    }
    if (ending == Ending::kill) return;
    if (ending == Ending::stop) execution.conductor().request_stop();
    if (ending == Ending::disk_fault) arm_disk();
    advance(steps_of_a_hang);
    if (!execution.is_over()) throw Violation{"the job hangs"};
}

/// Meanwhile it asks for checkpoints, stalls shards and moves the clock.
void Schedule::advance(std::uint64_t steps, const std::function<bool()>& is_far_enough) {
    constexpr std::uint64_t steps_at_once = 8;
    dataflow::Execution& execution = simulation_->execution();
    runtime::SimulatedPlatform& platform = simulation_->platform();
    for (std::uint64_t taken = 0; taken < steps && !(is_far_enough && is_far_enough()); taken += steps_at_once) {
        if (simulation_->run(std::min(steps - taken, steps_at_once))) return;
        // They become rarer, so that a long job does not spend its time on them.
        if (taken > 1024 && !one_in(taken / 1024)) continue;
        if (keeps_state_ && one_in(steps_per_checkpoint_ / steps_at_once)) execution.conductor().request_checkpoint();
        if (one_in(32))
            platform.stall(job_.random() % (execution.shards().size() + 2), runtime::Duration(pick_size(22)));
        if (!one_in(32)) continue;
        const auto jump = static_cast<Micros>(1 + pick_size(44));
        platform.start_of_day += one_in(2) ? jump : -jump;
        ++tally_["jumps of the clock"];
    }
}

void Schedule::arm_disk() {
    fault_ = static_cast<Fault>(job_.random() % 3);
    job_.disk.fail_after(job_.random() % (one_in(2) ? 16 : 40), fault_);
}

void Schedule::note_failure(const std::string& message, OnError on_error) {
    if (on_error == OnError::stop && message.find("help: fix the record") != std::string::npos)
        return note("stops at a bad record");
    const char* const cause = fault_ == Fault::full ? "No space left on device" : "Input/output error";
    if (!job_.disk.has_failed() || message.find(cause) == std::string::npos)
        throw Violation{"the job has failed: " + message};
    note(fault_ == Fault::crash  ? "crashes at a call of the disk"
         : fault_ == Fault::full ? "full disks"
                                 : name_of_failure(message));
    story_ += " (" + message + ")";
}

void Schedule::note_end_of_run() {
    const Summary summary = simulation_->execution().summary();
    if (summary.checkpoints != 0) committed_epoch_ = first_epoch_ + summary.checkpoints;
    story_ += fmt::format("; {} records, {} checkpoints", summary.records_in, summary.checkpoints);
    tally_["checkpoints"] += summary.checkpoints;
    tally_["stalls"] += simulation_->platform().felt_stalls();
    tally_["entries read from the store"] += summary.state_entries_read;
}

void Schedule::cut_power() {
    job_.disk.forget_unsynced(job_.random);
    note("power cuts");
    if (manifest() && one_in(8)) flip_a_byte();
}

/// The job has to refuse a checkpoint that is damaged, and to go on once that is restored. Other files do not matter.
void Schedule::flip_a_byte() {
    const std::string entries = checkpoint::store_folder_in(state_name, manifest()->snapshot.store_epoch) + "/entries";
    std::vector<std::string> paths = job_.disk.match(std::string(state_name) + "/*");
    for (const std::string& path : job_.disk.match(std::string(state_name) + "/*/*")) paths.push_back(path);
    std::erase_if(paths, [this](const std::string& path) { return job_.disk.contents(path)->empty(); });
    const std::string path = paths[job_.random() % paths.size()];
    const std::string whole = *job_.disk.contents(path);

    std::string flipped = whole;
    char& byte = flipped[job_.random() % flipped.size()];
    byte = static_cast<char>(byte ^ (1 + job_.random() % 255));
    job_.disk.put(path, flipped);
    note("flipped bytes");
    try {
        const io::Simulation probe(job_.graph, job_.options(state_name, 1), job_.disk, 0,
                                   broker_ ? broker_->committer(job_.disk) : dataflow::MakeCommitter());
    } catch (const Error& error) {
        const std::string message = error.what();
        if (message.find("is damaged") == std::string::npos && message.find("is newer") == std::string::npos)
            throw Violation{"a flipped byte in " + path + " is misreported: " + message};
        return job_.disk.put(path, whole);
    }
    if (path == manifest_path || path == entries) throw Violation{"a flipped byte in " + path + " is not noticed"};
}

std::optional<checkpoint::Manifest> Schedule::manifest() const {
    const std::optional<std::string> bytes = job_.disk.contents(manifest_path);
    try {
        return bytes ? std::optional(checkpoint::Manifest::decode(*bytes)) : std::nullopt;
    } catch (const Error& error) {
        throw Violation{error.what()};
    }
}

/// What others may have seen must be right at any moment, not only in the end.
void Schedule::check_what_is_visible() const {
    if (!keeps_state_) return;
    const std::optional<checkpoint::Manifest> found = manifest();
    if ((found ? found->snapshot.epoch : 0) < committed_epoch_)
        throw Violation{fmt::format("checkpoint {} was taken, and is gone", committed_epoch_)};
    for (const auto& [name, text] : job_.expected) {
        const std::optional<std::string> published = job_.disk.contents(name);
        if (!published) continue;
        if (const auto same = are_same({{name, *published}}, {{name, text}}); !same) throw Violation{same.message()};
    }
    const std::string& lines = job_.expected.at(sink_name(job_.program.steps.back()));
    if ((broker_ && !lines.starts_with(broker_->output)) || (database_ && !lines.starts_with(database_->output)))
        throw Violation{"wrong or repeated lines have been committed"};
}

/// Once a run has started, nothing is left of what a crash has spoilt.
void Schedule::check_what_is_written() const {
    for (const auto& [name, text] : job_.expected) {
        if (!text.starts_with(job_.disk.contents(name + ".partial").value_or("")))
            throw Violation{name + ".partial is not the start of the right output"};
    }
}

void Schedule::check_result() const {
    if (const auto right = job_.is_right(); !right) throw Violation{right.message()};
    const std::string& lines = job_.expected.at(sink_name(job_.program.steps.back()));
    if ((broker_ && broker_->output != lines) || (database_ && database_->output != lines))
        throw Violation{"some lines have not been committed"};
}

}  // namespace keyline::testing
