#include "io/run/simulation.hpp"
#include "io/typed/input_queue.hpp"

#include <keyline/simulator.hpp>

#include <thread>

namespace keyline {
namespace {

struct Watch {
    detail::NodeId input;
    std::function<void(const detail::Records&)> append;
    std::function<void(std::size_t)> truncate;
};

/// A sink whose position is how many records it has seen.
class Watcher final : public dataflow::Operator {
public:
    Watcher(Watch watch, const dataflow::Setup& setup)
        : watch_(std::move(watch)), part_(*setup.part), counts_(setup.counts) {
        if (part_.saved) count_ = std::stoull(*part_.saved);
        watch_.truncate(count_);
    }

    runtime::Task<> process(dataflow::Batch& batch, dataflow::Next next) override {
        if (batch.size != 0) watch_.append(batch);
        count_ += batch.size;
        dataflow::Counts::add(counts_.records_out, batch.size);
        if (batch.marker && batch.marker->epoch != 0) part_.saved = std::to_string(count_);
        co_await next.push(batch);
    }

private:
    Watch watch_;
    dataflow::Part& part_;
    dataflow::Counts& counts_;
    std::size_t count_ = 0;
};

}  // namespace

struct Simulator::World {
    ~World() {
        simulation.reset();
        for (const auto& input : inputs) input->stop_simulating();
    }

    /// From 1 to `2^most_bits`, small numbers as often as large ones.
    std::uint64_t pick_size(unsigned most_bits) {
        const std::uint64_t most = std::uint64_t{1} << random() % (most_bits + 1);
        return 1 + random() % most;
    }

    void adopt_inputs() {
        while (inputs.size() < plan->inputs.size()) {
            plan->inputs[inputs.size()]->start_simulating([this] { return pick_size(most_cut_bits); });
            inputs.push_back(plan->inputs[inputs.size()]);
        }
    }

    /// The watchers go into a copy, so that other simulators can run the same job.
    void fix_job() {
        adopt_inputs();
        job_graph = plan->start();
        graph = std::make_shared<detail::Graph>(*job_graph);
        for (const Watch& watch : watches) {
            dataflow::add_node(*graph,
                               {.name = "watch",
                                .inputs = {watch.input},
                                .placement = dataflow::Placement::one_shard,
                                .make = [watch](const auto& setup) { return std::make_unique<Watcher>(watch, setup); },
                                .role = dataflow::Role::sink});
        }
    }

    io::Simulation& running() {
        if (failure) throw Error(*failure);
        if (simulation) return *simulation;
        if (!graph) fix_job();
        RunOptions run{.shards = options.shards != 0 ? options.shards : static_cast<unsigned>(1 + random() % 5),
                       .memory_bytes = options.memory_bytes,
                       .state_dir = "state",
                       .checkpoint_every = Duration(200 + pick_size(14)),
                       .on_error = options.on_error};
        if (run.memory_bytes == 0 && random() % 3 != 0)
            run.memory_bytes = run.shards * (std::size_t{8} << 10 << random() % 6);
        most_cut_bits = random() % 10;
        simulation.emplace(graph, run, disk, random(), dataflow::MakeCommitter(), least_chunk_bytes);
        simulation->platform().held_wall_clock = options.start.time_since_epoch().count();
        simulation->execution().feed().pick_source = [this] { return random(); };
        simulation->execution().reader().step_shards = [this] { step_for_answer(); };
        return *simulation;
    }

    /// Steps while the job lasts and `goes_on()`.
    void step_while(const std::function<bool()>& goes_on) {
        io::Simulation& run = running();
        try {
            while (!run.execution().is_over() && goes_on()) run.run(1);
        } catch (const Error& error) {
            failure = error;
            throw;
        }
    }

    void settle() {
        step_while([this] { return !simulation->platform().is_still(); });
    }

    /// Whether nothing can happen until the clock moves or a callback comes.
    bool awaits_calls() { return simulation->platform().is_still() && simulation->execution().grace().is_calling(); }

    void set_clock(Time time) {
        options.start = std::max(options.start, time);
        simulation->platform().held_wall_clock = options.start.time_since_epoch().count();
        simulation->execution().shards().notify_all();
    }

    /// Moves the clock to the first time that something waits for, unless that lies beyond `limit`.
    bool ring_alarm(Time limit) {
        std::set<Micros>& alarms = simulation->platform().alarms;
        if (alarms.empty() || Time(Duration(*alarms.begin())) > limit) return false;
        set_clock(Time(Duration(alarms.extract(alarms.begin()).value())));
        return true;
    }

    /// If only the host's tasks keep the job from ending, gives them what they wait for.
    void help_tasks() {
        if (!simulation->platform().is_still()) return;
        dataflow::Execution& execution = simulation->execution();
        const bool has_tasks = std::ranges::any_of(graph->nodes, &dataflow::Node::runs_tasks);
        if (!has_tasks || (!execution.grace().is_calling() && execution.feed().has_ended()) || ring_alarm(Time::max()))
            return;
        const auto limit = std::chrono::steady_clock::now() + patience;
        while (simulation->platform().is_still()) {
            if (std::chrono::steady_clock::now() > limit)
                throw Error("the job cannot finish, since a task waits for a callback that nobody calls");
            std::this_thread::sleep_for(Duration(50));
        }
    }

    /// For a question to the shards. Once the job is over, they answer only when they have been closed.
    void step_for_answer() {
        try {
            if (simulation->run(1)) simulation->close();
        } catch (const Error& error) {
            failure = error;
            simulation->close();
            throw;
        }
    }

    static constexpr std::chrono::seconds patience{5};
    /// So small that even a few generated records are cut apart.
    static constexpr std::size_t least_chunk_bytes = 32;

    std::shared_ptr<detail::Plan> plan;
    SimulatorOptions options;
    std::mt19937_64 random;
    unsigned most_cut_bits = 0;
    std::vector<std::shared_ptr<detail::InputQueue>> inputs;
    std::vector<Watch> watches;
    std::shared_ptr<const detail::Graph> job_graph;
    std::shared_ptr<detail::Graph> graph;
    runtime::SimulatedDisk disk;
    std::optional<io::Simulation> simulation;
    std::optional<Error> failure;
};

Simulator::Simulator(const Job& job, std::uint64_t seed, const SimulatorOptions& options)
    : world_(new World{detail::Internals::plan(job), options, std::mt19937_64(seed)}) {
    if (options.shards > most_shards) throw Error("a job runs on at most " + std::to_string(most_shards) + " shards");
    world_->adopt_inputs();
}

Simulator::~Simulator() = default;

void Simulator::add_watch(const detail::Link& stream, std::function<void(const detail::Records&)> append,
                          std::function<void(std::size_t)> truncate) {
    if (stream.plan != world_->plan) throw Error("the stream belongs to another job");
    if (world_->graph) throw Error("the job has already run; call watch before that");
    world_->watches.push_back({stream.node, std::move(append), std::move(truncate)});
}

void Simulator::run() {
    world_->settle();
    // Its barrier also tells the steps what the clock shows.
    dataflow::Conductor& conductor = world_->running().execution().conductor();
    const std::uint64_t checkpoint = conductor.request_checkpoint();
    world_->step_while([&] { return conductor.served() < checkpoint && !world_->awaits_calls(); });
    world_->settle();
}

void Simulator::advance(Duration time) {
    if (time < Duration::zero()) throw Error("the clock cannot go back");
    run();
    const Time target = world_->options.start + time;
    while (world_->ring_alarm(target)) world_->settle();
    world_->set_clock(target);
    world_->running().execution().feed().tick();
    run();
}

void Simulator::crash() {
    std::uint64_t steps = world_->pick_size(14);
    world_->step_while([&] { return --steps != 0 && !world_->simulation->platform().is_still(); });
    world_->simulation.reset();
    world_->disk.forget_unsynced(world_->random);
    world_->running();
}

Summary Simulator::finish() {
    dataflow::Execution& execution = world_->running().execution();
    for (const auto& input : world_->inputs) input->close();
    for (std::size_t source = 0; source < execution.feed().source_count(); ++source)
        execution.feed().source(source).end_requests();
    world_->step_while([this] {
        world_->help_tasks();
        return true;
    });
    return execution.summary();
}

detail::StatesOfRun Simulator::states() {
    world_->settle();
    dataflow::StateReader* const reader = &world_->running().execution().reader();
    return {world_->job_graph.get(), std::bind_front(&dataflow::StateReader::get, reader),
            std::bind_front(&dataflow::StateReader::scan, reader)};
}

void Simulator::write_file(const std::string& path, std::string contents) {
    world_->disk.put(path, std::move(contents));
}

std::optional<std::string> Simulator::read_file(const std::string& path) const { return world_->disk.contents(path); }

}  // namespace keyline
