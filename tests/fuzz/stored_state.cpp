#include "base/page.hpp"
#include "checkpoint/manifest.hpp"
#include "connector/request_log.hpp"
#include "dataflow/keyed/step_state.hpp"
#include "dataflow/keyed/timed_cell.hpp"
#include "fuzz/stateful_jobs.hpp"
#include "fuzz/target.hpp"
#include "io/requests/parcel.hpp"
#include "io/run/simulation.hpp"
#include "job/job.hpp"
#include "job/views/state_view.hpp"
#include "state/key_group.hpp"
#include "support/scratch_folder.hpp"

#include <deque>
#include <map>

// An input is a byte that picks a job, one that picks a piece of its checkpoint, and what to put in that piece's place.
// All checksums are then made to fit. Further values of the first byte pick the request log, or a saved position.
namespace keyline::fuzz {
namespace {

using checkpoint::Manifest;
using dataflow::Role;

std::string with_hash(std::string bytes) {
    const std::uint64_t hash = state::hash_bytes(bytes);
    return bytes.append(reinterpret_cast<const char*>(&hash), sizeof hash);
}

struct Checkpoint {
    /// Its saved bytes, its descriptions, and the values in its store.
    std::vector<std::string*> pieces() {
        std::vector<std::string*> all;
        for (dataflow::Part& part : manifest.snapshot.parts) {
            if (part.saved) all.push_back(&*part.saved);
            if (!part.description.empty()) all.push_back(&part.description);
        }
        for (auto& [key, value] : entries) all.push_back(&value);
        return all;
    }

    std::string store_folder() const { return "state/store-" + std::to_string(manifest.snapshot.store_epoch); }

    Manifest manifest;
    std::map<std::string, std::string> entries;
};

class CheckpointPages final : public dataflow::ReadOnlyPages {
public:
    explicit CheckpointPages(const Checkpoint& checkpoint) : checkpoint_(checkpoint) {}

    std::string copy(const Id& id) override {
        for (const auto& [key, value] : checkpoint_.entries) {
            if (!key.ends_with(std::string_view(id.data(), id.size()))) continue;
            page::check(value);
            return value;
        }
        stored::throw_malformed();
    }

private:
    const Checkpoint& checkpoint_;
};

/// As `keyline state` does.
void show_checkpoint(const Checkpoint& checkpoint) {
    CheckpointPages pages(checkpoint);
    for (const dataflow::Part& part : checkpoint.manifest.snapshot.parts) {
        io::StoredState::position_of(part);
        if (part.role != Role::step || !part.saved) continue;
        const auto kind = dataflow::SavedStep::decode(*part.saved).kind;
        const job::StateView view(part.description, pages);
        for (const auto& [key, value] : checkpoint.entries) {
            if (kind == dataflow::SavedStep::Kind::window || !key.starts_with(state::table_start(part.first_table)))
                continue;
            const ExactText bytes(value);
            Array<char> shown;
            view.write(
                {std::string_view(key).substr(state::group_prefix_bytes),
                 kind == dataflow::SavedStep::Kind::timed ? dataflow::TimedCellType::encoded_state(bytes) : bytes},
                shown);
        }
    }
}

/// A job that has been stopped in the middle of its input.
class StoppedJob {
public:
    explicit StoppedJob(const std::string& path)
        : job_(path, {.sources = {{"in", {"in.jsonl"}}}, .sinks = {{"out", {"out.jsonl"}}}}) {
        runtime::SimulatedDisk disk;
        for (int index = 0; index < 40; ++index) files_["in.jsonl"] += stateful_record(index) + "\n";
        disk.put("in.jsonl", files_["in.jsonl"]);
        io::Simulation simulation(job_.graph(), options(), disk, 0, {}, 1);
        while (simulation.execution().summary().records_in < 16) simulation.run(1);
        simulation.execution().conductor().request_stop();
        simulation.run();
        for (const std::string& name : disk.list(".")) {
            if (name != "state") files_[name] = *disk.contents(name);
        }
        saved.manifest = Manifest::decode(*disk.contents("state/manifest"));
        saved.manifest.files.clear();
        const std::string entries = disk.contents(saved.store_folder() + "/entries").value();
        for (std::string_view in = entries; !in.empty();) {
            const std::string key(stored::read_text(in));
            saved.entries[key] = stored::read_text(in);
        }
        require(!saved.manifest.snapshot.is_finished, "the job was stopped before its end");
        resume(saved);
    }

    void resume(const Checkpoint& checkpoint) const {
        runtime::SimulatedDisk disk;
        for (const auto& [name, bytes] : files_) disk.put(name, bytes);
        disk.make_folder(checkpoint.store_folder());
        disk.put("state/manifest", checkpoint.manifest.encode());
        Array<char> entries;
        for (const auto& [key, value] : checkpoint.entries) {
            stored::write_text(entries, key);
            stored::write_text(entries, value);
        }
        disk.put(checkpoint.store_folder() + "/entries", std::string(stored::view(entries)));
        require(io::Simulation(job_.graph(), options(), disk, 0, {}, 4096).run(200'000), "a resumed job ends");
    }

    Checkpoint saved;

private:
    RunOptions options() const { return job_.complete({.shards = 1, .state_dir = "state"}); }

    job::Job job_;
    std::map<std::string, std::string> files_;
};

const std::deque<StoppedJob>& stopped_jobs() {
    static const std::deque<StoppedJob> all = [] {
        const testing::ScratchFolder folder;
        std::deque<StoppedJob> jobs;
        for (const std::string& text : stateful_jobs()) {
            folder.write("job.yaml", text);
            jobs.emplace_back(folder.path("job.yaml"));
        }
        return jobs;
    }();
    return all;
}

void damage_checkpoint(const StoppedJob& job, std::string_view input) {
    Checkpoint checkpoint = job.saved;
    const std::vector<std::string*> pieces = checkpoint.pieces();
    if (const std::size_t piece = take_choice(input, pieces.size() + 1); piece < pieces.size()) {
        *pieces[piece] = input;
    } else if (!refusal_of([&] { checkpoint.manifest = Manifest::decode(with_hash(std::string(input))); }).empty()) {
        return;
    }
    refusal_of([&] { show_checkpoint(checkpoint); });
    refusal_of([&] { job.resume(checkpoint); });
}

/// A block's entries, and then its seal and whatever follows.
void replay_requests(std::string_view input) {
    const std::string_view entries = take_until(input, "\n--\n");
    Array<char> block;
    for (const std::uint64_t number : {std::size_t{1}, std::size_t{0}, entries.size()})
        stored::write_fixed(block, number);
    block.append(entries);
    const std::string hashed = with_hash(std::string(stored::view(block)));
    runtime::SimulatedDisk disk;
    disk.make_folder("log");
    disk.put(fmt::format("log/{:016}-{:020}", 1, 0),
             fmt::format("{}{}{}", hashed.substr(block.size()), stored::view(block), input));
    connector::RequestLog log(disk, "log", 1, 0);
    log.mend();
    const ByteRows found = log.replay().value_or(ByteRows());
    require(found.size() == log.end(), "all entries are replayed");
    for (std::size_t entry = 0; entry < found.size(); ++entry) {
        const auto parcel = io::requests::Parcel::from_entry(ExactText(found[entry]));
        for (std::size_t request = 0; request < parcel.size(); ++request) std::string(parcel.body(request));
    }
}

constexpr const char* source_definitions[] = {"followed files", "topic t", "requests", "generated"};

void run_stored_state(std::string_view input) {
    const std::size_t jobs = stopped_jobs().size();
    const std::size_t choice = take_choice(input, jobs + 2);
    if (choice < jobs) return damage_checkpoint(stopped_jobs()[choice], input);
    refusal_of([&] {
        if (choice == jobs) return replay_requests(input);
        const char* const definition = source_definitions[take_choice(input, std::size(source_definitions))];
        io::StoredState::position_of({.role = Role::source, .definition = definition, .saved = std::string(input)});
    });
}

Seeds stored_state_seeds() {
    using namespace std::string_literals;
    Seeds seeds;
    char choice = 0;
    for (const StoppedJob& job : stopped_jobs()) {
        Checkpoint checkpoint = job.saved;
        char piece = 0;
        for (const std::string* bytes : checkpoint.pieces()) seeds.push_back(std::string{choice, piece++} + *bytes);
        const std::string manifest = checkpoint.manifest.encode();
        seeds.push_back(std::string{choice++, piece} + manifest.substr(0, manifest.size() - sizeof(std::uint64_t)));
    }
    seeds.push_back(choice++ + "\x0C\2\0\0\1\4\2\2\1\0{}\n"s);
    for (std::size_t definition = 0; definition < std::size(source_definitions); ++definition) {
        seeds.push_back(std::string{choice, static_cast<char>(definition)} + std::string(45, '\0'));
    }
    return seeds;
}

}  // namespace

const Target state_target{"state", run_stored_state, stored_state_seeds};

}  // namespace keyline::fuzz
