#include "dataflow/host/grace.hpp"
#include "dataflow/host/permits.hpp"
#include "dataflow/run/feed.hpp"
#include "runtime/task_pool.hpp"

#include <keyline/detail/embedding.hpp>

#include <algorithm>

namespace keyline::dataflow {
namespace {

constexpr std::size_t most_concurrency = 1'000'000;
/// So that one slow call does not at once leave the others' permits unused.
constexpr std::size_t rows_held_per_call = 4;

/// Calls a coroutine for each record. The stage only adds its batches to a queue, with their frontiers and markers. One
/// coroutine runs the calls, and another passes on the head of the queue as far as those have ended, so a barrier finds
/// nothing here to save.
class Async final : public Operator {
public:
    Async(const detail::AsyncSpec& spec, const Setup& setup)
        : setup_(setup),
          permits_(permits_of(spec, setup)),
          calls_(setup.grace.calls_of(setup.shard.index())),
          most_rows_(std::max(rows_held_per_call * spec.concurrency, batch_rows)),
          pool_(setup.shard),
          logic_(spec.make()) {
        setup.shard.spawn(pass_results());
        setup.shard.spawn(run_calls());
    }

    Task<> process(Batch& batch, Next next) override {
        next_ = next;
        const std::size_t size = batch.size;
        Queued& queued = queue_.emplace_back(std::exchange(batch, {}));
        if (size == 0) co_return;
        queued.calls = logic_->calls_for(queued.batch);
        unstarted_.push_back(&queued);
        rows_ += size;
        const auto has_room = [this] { return rows_ < most_rows_; };
        co_await setup_.shard.until(has_room);
    }

private:
    struct Queued {
        explicit Queued(Batch whole) : batch(std::move(whole)), has_ended(batch.size) {}

        Batch batch;
        std::vector<bool> has_ended;
        // Numbers of rows from the first.
        std::size_t wanted = batch.size;  // Before the halt.
        std::size_t started = 0;
        std::size_t ended = 0;
        std::size_t passed = 0;
        std::unique_ptr<detail::AsyncCalls> calls;
        std::vector<Task<>> callers;
    };

    struct Permit {
        ~Permit() { permits.give_back(); }
        Permits& permits;
    };

    /// The host's tasks go with the shard's coroutines, although an operator lives on.
    struct Closing {
        ~Closing() {
            step.pool_.close();
            step.queue_.clear();
            step.logic_.reset();
        }
        Async& step;
    };

    static Permits& permits_of(const detail::AsyncSpec& spec, const Setup& setup) {
        if (!setup.shared) setup.shared = std::make_shared<Permits>(spec.concurrency, setup.shards);
        return *static_cast<Permits*>(setup.shared.get());
    }

    Task<> run_calls() {
        const Closing closing{*this};
        const std::function<bool()> is_wanted = [this] {
            return halts_ != setup_.ledger.halts() || has_given_up_ != setup_.grace.gives_up_calls() ||
                   (refused_at_ ? *refused_at_ != permits_.version() : !unstarted_.empty());
        };
        while (true) {
            co_await pool_.wait(is_wanted);
            heed_halt();
            pool_.run();
            if (setup_.grace.gives_up_calls()) give_up_calls();
            start_calls();
            if (failure_) std::rethrow_exception(failure_);
        }
    }

    /// Rows that wait for a permit pause the sources, or else every barrier would have to wait behind very many.
    void start_calls() {
        const bool was_refused = std::exchange(refused_at_, {}).has_value();
        while (!unstarted_.empty() && !refused_at_) {
            Queued& queued = *unstarted_.front();
            const std::uint64_t version = permits_.version();
            if (permits_.take(setup_.shard.index(), chunk_of(queued.batch.positions.head(queued.started)))) {
                pool_.resume(queued.callers.emplace_back(call_rows(queued)).handle());
            } else {
                refused_at_ = version;
            }
        }
        if (refused_at_.has_value() == was_refused) return;
        if (refused_at_) return setup_.feed.pause();
        permits_.withdraw(setup_.shard.index());
        setup_.feed.resume();
    }

    /// Uses one permit for one row after another.
    Task<> call_rows(Queued& queued) {
        const Permit permit{permits_};
        try {
            while (queued.started < queued.wanted) {
                const std::size_t row = queued.started++;
                if (queued.started == queued.wanted) unstarted_.pop_front();
                Failures failures;
                Counts::add(calls_.started, 1);
                co_await queued.calls->call(row, failures);
                Counts::add(calls_.ended, 1);
                setup_.ledger.add(Reject::Kind::bad, queued.batch, std::move(failures), setup_.name);
                heed_halt();
                queued.has_ended[row] = true;
                while (queued.ended < queued.started && queued.has_ended[queued.ended]) ++queued.ended;
            }
        } catch (...) {
            failure_ = std::current_exception();
        }
    }

    /// The job fails only once all before its bad record is through, which must not wait for calls that lie beyond.
    void heed_halt() {
        const std::uint64_t halts = setup_.ledger.halts();
        if (std::exchange(halts_, halts) == halts) return;
        for (Queued& queued : queue_)
            queued.wanted = std::max(queued.passed, setup_.ledger.rows_before_halt(queued.batch));
        std::erase_if(unstarted_, [](const Queued* queued) { return queued->started >= queued->wanted; });
    }

    /// Destroys the calls under way and makes no more, so that the results which there are, and the markers, can pass.
    void give_up_calls() {
        has_given_up_ = true;
        unstarted_.clear();
        for (Queued& queued : queue_) {
            queued.callers.clear();
            Array<std::uint32_t> rows;
            for (; queued.ended < queued.wanted; ++queued.ended) {
                if (!queued.has_ended[queued.ended]) rows.push_back(static_cast<std::uint32_t>(queued.ended));
            }
            if (!rows.empty()) setup_.grace.set_aside(queued.batch.copy(rows), setup_);
        }
    }

    Task<> pass_results() {
        const auto has_results = [this] {
            return !queue_.empty() &&
                   queue_.front().ended >= std::min(queue_.front().passed + 1, queue_.front().wanted);
        };
        while (true) {
            co_await setup_.shard.yield_until(has_results);
            Batch out = take_results(queue_.front());
            co_await next_->push(out);
        }
    }

    Batch take_results(Queued& first) {
        const bool is_last = first.ended >= first.wanted;
        const std::size_t begin = std::exchange(first.passed, is_last ? first.batch.size : first.ended);
        rows_ -= first.passed - begin;
        Produced produced;
        if (is_last) {
            first.callers.clear();
        } else {
            produced.resume_at = first.passed;
        }
        if (first.calls) first.calls->results(begin, std::min(first.passed, first.wanted), produced);
        Batch out = first.calls ? derive(first.batch, begin, std::move(produced), {}) : std::move(first.batch);
        if (is_last) queue_.pop_front();
        return out;
    }

    const Setup setup_;
    Permits& permits_;
    Grace::Calls& calls_;
    const std::size_t most_rows_;
    runtime::TaskPool pool_;
    std::unique_ptr<detail::AsyncLogic> logic_;
    std::optional<Next> next_;

    std::deque<Queued> queue_;
    std::deque<Queued*> unstarted_;  // Those with rows that have yet to be called.
    std::size_t rows_ = 0;
    /// Set while it waits for a permit: the version of the permits when it last asked.
    std::optional<std::uint64_t> refused_at_;
    std::uint64_t halts_ = 0;
    bool has_given_up_ = false;
    /// What is no fault of a record.
    std::exception_ptr failure_;
};

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_async(Graph& graph, NodeId input, AsyncSpec spec) {
    using namespace dataflow;
    if (spec.concurrency == 0 || spec.concurrency > most_concurrency)
        throw Error("the concurrency of map_async must be from 1 to " + std::to_string(most_concurrency));
    const auto make = [spec](const Setup& setup) { return std::make_unique<Async>(spec, setup); };
    return add_node(graph, {.name = std::move(spec.name),
                            .inputs = {input},
                            .sets_keys = spec.sets_keys,
                            .make = make,
                            .runs_tasks = true});
}
