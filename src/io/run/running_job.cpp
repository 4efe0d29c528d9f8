#include "base/thrown.hpp"
#include "io/run/launch.hpp"
#include "io/run/running.hpp"
#include "runtime/allowance.hpp"
#include "runtime/drivers.hpp"
#include "runtime/resident.hpp"
#include "state/zeroed_memory.hpp"

#include <keyline/async.hpp>

#include <fmt/core.h>
#include <pthread.h>
#include <sys/prctl.h>

#include <condition_variable>
#include <csignal>
#include <thread>

namespace keyline {
namespace {

/// About what going to sleep and being woken costs.
constexpr runtime::Duration spin_time{100};

/// However many jobs run, their budgets together stay within what the process may use.
std::size_t default_budget() {
    const std::size_t allowed = runtime::allowed_memory();
    const std::size_t left = allowed - std::min(allowed, runtime::Claim::all_bytes());
    return std::max(std::min(allowed / 4, left / 2), least_memory_bytes);
}

RunOptions completed(RunOptions options) {
    if (options.shards > most_shards) throw Error(fmt::format("a job runs on at most {} shards", most_shards));
    if (options.memory_bytes != 0 && options.memory_bytes < least_memory_bytes)
        throw Error("the memory budget must be at least 64MiB");
    if (options.checkpoint_every.count() <= 0) throw Error("the time between checkpoints must be more than 0");
    if (options.shards == 0) options.shards = std::min(runtime::allowed_cores(), most_shards);
    if (options.memory_bytes == 0) options.memory_bytes = default_budget();
    options.checkpoint_every = std::min<runtime::Duration>(options.checkpoint_every, std::chrono::years(100));
    return options;
}

/// The target lies well below the promised peak, since an allocator is slow to follow evictions. What the host holds
/// already is not the job's.
Budget watched_budget(const RunOptions& options) {
    constexpr std::size_t code_bytes = 16 << 20;
    constexpr std::size_t most_at_start = 28 << 20;
    const std::size_t hosts_bytes = std::max(runtime::resident_memory(), most_at_start) - most_at_start;
    Budget budget(options.memory_bytes, options.shards);
    budget.resident = options.memory_bytes / 16 + code_bytes + hosts_bytes;
    return budget;
}

std::optional<Unanswered> unanswered_error(std::vector<Records> steps, const std::string& rejects) {
    std::size_t count = 0;
    for (const Records& of_step : steps) count += of_step.size;
    if (count == 0) return std::nullopt;
    const std::string message = fmt::format(
        "the job was stopped with no result of map_async for {} of its records, which cannot be read again; they are "
        "listed in {}, and `records` of this kl::Unanswered gives them; to wait longer, raise `stop_grace`",
        count, rejects);
    return detail::Internals::make<Unanswered>(message, std::move(steps));
}

/// The host's signals are for its own threads, and a closed pipe or too large a file is an error like any other.
void block_signals() {
    sigset_t signals;
    sigfillset(&signals);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGSYS, SIGTRAP, SIGPROF, SIGTTIN})
        sigdelset(&signals, fault);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

/// A run on real threads.
class detail::Run {
public:
    Run(const std::shared_ptr<const Graph>& graph, const RunOptions& options)
        : graph_(graph.get()),
          claim_(std::in_place, options.shards, options.memory_bytes),
          platform_(runtime::make_real_platform(Budget(options.memory_bytes, options.shards).writers)),
          launch_(graph, options, watched_budget(options), *platform_, state::open_rocks_store),
          keeps_state_(launch_.keeps_state()),
          running_(options.shards) {
        dataflow::Execution& execution = launch_.execution();
        execution.conductor().on_checkpoint = [this] { announce(); };
        // A shard that spins would take the core from one that has work.
        const runtime::Duration spin =
            runtime::Claim::all_shards() <= runtime::allowed_cores() ? spin_time : runtime::Duration{};
        std::vector<runtime::Shard*> shards;
        shards.reserve(options.shards);
        for (unsigned shard = 0; shard < options.shards; ++shard) shards.push_back(&execution.shards()[shard]);
        drivers_.emplace(shards, execution.is_over(), [&execution] { execution.end(); }, spin);
        try {
            for (runtime::Shard* shard : shards)
                threads_.emplace_back([this, &execution, shard] { serve(execution, *shard); });
        } catch (const std::system_error& failure) {
            execution.end();
            throw Error(fmt::format("cannot start {} shards: {}", options.shards, failure.what()));
        }
    }

    static dataflow::Execution& execution_of(const RunningJob& job) { return job.run_->launch_.execution(); }

    void stop() noexcept { launch_.execution().conductor().request_stop(); }

    bool wait_for(runtime::Duration timeout) {
        std::unique_lock lock(mutex_);
        return changed_.wait_for(lock, timeout, [this] { return running_ == 0; });
    }

    Summary wait() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return running_ == 0; });
        if (error_) std::rethrow_exception(error_);
        if (unanswered_) throw Unanswered(*unanswered_);
        return summary_;
    }

    void checkpoint() {
        if (!keeps_state_) throw Error("the job keeps no state; set `state_dir` in its options");
        std::unique_lock lock(mutex_);
        const std::uint64_t number = launch_.execution().conductor().request_checkpoint();
        changed_.wait(lock, [&] { return running_ == 0 || launch_.execution().conductor().served() >= number; });
        if (launch_.execution().conductor().served() < number || error_) throw_unless_saved();
    }

    Summary metrics() {
        const std::lock_guard lock(mutex_);
        return running_ != 0 ? launch_.execution().summary() : summary_;
    }

    StatesOfRun states() { return {graph_, std::bind_front(&Run::get, this), std::bind_front(&Run::scan, this)}; }

private:
    std::optional<std::string> get(NodeId node, std::string_view key) {
        refuse_own_thread("get");
        std::optional<std::string> state = launch_.execution().reader().get(node, key);
        const std::lock_guard lock(mutex_);
        throw_unless_saved();
        return state;
    }

    bool scan(NodeId node, const VisitEntry& visit) {
        refuse_own_thread("scan");
        const bool is_whole = launch_.execution().reader().scan(node, visit);
        const std::lock_guard lock(mutex_);
        throw_unless_saved();
        return is_whole;
    }

    void refuse_own_thread(const char* method) const {
        if (std::ranges::find(threads_, std::this_thread::get_id(), &std::jthread::get_id) == threads_.end()) return;
        throw Error(fmt::format("a function of a job cannot call `{}` on it, since its own shard would have to answer",
                                method));
    }

    /// A job that ended without its last checkpoint has lost what it had spilled since the one before.
    void throw_unless_saved() {
        if (error_) std::rethrow_exception(error_);
        if (keeps_state_ && launch_.execution().grace().cuts_job())
            throw Error(
                "the job was stopped without a last checkpoint, since calls of map_async outlasted `stop_grace`");
    }

    void serve(dataflow::Execution& execution, runtime::Shard& shard) {
        block_signals();
        pthread_setname_np(pthread_self(), fmt::format("keyline-{}", shard.index()).c_str());
        prctl(PR_SET_TIMERSLACK, 1000);  // By default the kernel may end a sleep 50 µs late.
        const Buffer::Recycling recycling(execution.budget().recycled);
        state::SpareMappings spares(2 * execution.budget().recycled);
        std::exception_ptr error;
        try {
            drivers_->run(shard.index());
        } catch (const Outage&) {
            error = std::current_exception();
        } catch (...) {
            error = std::make_exception_ptr(thrown_error());
        }
        execution.end();
        shard.cancel_transfers();

        const std::lock_guard lock(mutex_);
        if (!error_) error_ = std::move(error);
        if (--running_ != 0) return;
        // The last shard clears up, so that files are closed and the state folder is free when `wait` returns.
        summary_ = execution.summary();
        unanswered_ = unanswered_error(execution.grace().take_unanswered(), summary_.rejects);
        launch_.close();
        claim_.reset();
        changed_.notify_all();
    }

    void announce() {
        const std::lock_guard lock(mutex_);
        changed_.notify_all();
    }

    const Graph* graph_;
    std::optional<runtime::Claim> claim_;
    std::unique_ptr<runtime::Platform> platform_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::optional<runtime::Drivers> drivers_;
    io::Launch launch_;
    const bool keeps_state_;
    unsigned running_;
    std::exception_ptr error_;
    std::optional<Unanswered> unanswered_;
    Summary summary_;
    std::vector<std::jthread> threads_;
};

RunningJob::RunningJob(std::unique_ptr<detail::Run> run) : run_(std::move(run)) {}

RunningJob::RunningJob(RunningJob&& other) noexcept = default;

RunningJob& RunningJob::operator=(RunningJob&& other) noexcept {
    const RunningJob replaced = std::move(*this);
    run_ = std::move(other.run_);
    return *this;
}

RunningJob::~RunningJob() {
    if (run_) stop();
}

void RunningJob::stop() noexcept { run_->stop(); }
Summary RunningJob::wait() { return run_->wait(); }
bool RunningJob::wait_for(std::chrono::microseconds timeout) { return run_->wait_for(timeout); }
void RunningJob::checkpoint() { run_->checkpoint(); }
detail::StatesOfRun RunningJob::states() const { return run_->states(); }

Summary RunningJob::metrics() const { return run_->metrics(); }

RunningJob io::start(const std::shared_ptr<const detail::Graph>& graph, const RunOptions& options) {
    return detail::Internals::make<RunningJob>(std::make_unique<detail::Run>(graph, completed(options)));
}

void io::inspect_state(const RunningJob& running, detail::NodeId node, std::string_view key, dataflow::VisitState visit,
                       runtime::Duration patience) {
    detail::Run::execution_of(running).reader().inspect(node, key, std::move(visit), patience);
}

}  // namespace keyline
