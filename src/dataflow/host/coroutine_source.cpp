#include "base/thrown.hpp"
#include "dataflow/graph.hpp"
#include "dataflow/host/host_records.hpp"
#include "runtime/spin.hpp"
#include "runtime/task_pool.hpp"

#include <keyline/detail/embedding.hpp>

#include <algorithm>
#include <deque>

namespace keyline::dataflow {
namespace {

/// What a coroutine may emit between one wait for room and the next.
constexpr std::size_t most_unread_bytes = 64 << 20;
constexpr runtime::Duration longest_turn{100};

/// The records of a host's coroutine, which runs on the last shard, since the first has the most to do.
class CoroutineSource final : public Source, detail::Intake {
public:
    CoroutineSource(const detail::CoroutineSourceSpec& spec, const SourceSetup& setup)
        : name_(setup.name),
          is_endless_(spec.is_endless),
          record_bytes_(spec.record_bytes),
          chunk_records_(std::clamp<std::size_t>(setup.chunk_bytes / record_bytes_, 1, 2 * batch_rows)),
          most_waiting_(2 * chunk_records_ * setup.shards.size()),
          pool_(setup.shards[setup.shards.size() - 1]),
          logic_(spec.make()) {
        if (setup.saved) {
            std::string_view saved = *setup.saved;
            emitted_ = queued_ = taken_ = stored::read_count(saved);
            logic_->restore(saved);
        }
        position_ = logic_->save();
    }

    Task<> pump(runtime::Shard& shard, const std::function<void()>& arrived) override {
        if (&shard != &pool_.shard()) co_return;
        arrived_ = &arrived;
        keyline::Task<> task = logic_->run(*this);
        const Closing closing{pool_};
        const std::function<bool()> can_go_on = [this] { return held_ != nullptr && waiting() < most_waiting_; };
        const std::function<bool()> is_wanted = [&] { return can_go_on() || (is_behind() && waiting() == 0); };
        for (pool_.resume(task.handle()); !task.handle().done(); pool_.run()) {
            if (waiting() == 0) hand_over();  // Until the last chunk has been taken, the next one grows.
            if (held_ == nullptr && !pool_.has_work() && !has_rested_.exchange(true)) arrived();
            co_await pool_.wait(is_wanted);
            emitted_at_turn_ = emitted_;
            turn_ends_ = shard.platform().steady_clock() + longest_turn;
            if (can_go_on()) held_->wake();
        }
        hand_over();
        try {
            task.await_resume();
        } catch (...) {
            throw Error("in the source \"" + name_ + "\": " + thrown_error().what());
        }
        has_returned_ = true;
        arrived();
    }

    void wind_down() override { owed_ = emitted_.load(); }
    bool is_drained() override { return taken_ >= owed_; }

    std::shared_ptr<Chunk> take() override {
        if (waiting() == 0) return nullptr;
        std::unique_lock lock = runtime::lock_briefly(mutex_);
        Queued first = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        position_ = std::move(first.position);
        taken_ = first.end;
        pool_.shard().notify();
        if (owed_ != 0) (*arrived_)();  // The conductor waits for the last of them.
        return std::move(first.chunk);
    }

    bool has_ended() override { return has_returned_ && waiting() == 0; }
    bool is_behind() override { return emitted_ != taken_; }
    bool has_read_present() override { return is_endless_ && has_rested_ && !is_behind(); }

    std::string save() override {
        Array<char> bytes;
        stored::write_count(bytes, taken_);
        return std::string(stored::view(bytes)) + position_;
    }

private:
    struct Queued {
        std::shared_ptr<Chunk> chunk;
        std::uint64_t end;
        std::string position;
    };

    struct Closing {
        ~Closing() { pool.close(); }
        runtime::TaskPool& pool;
    };

    struct Holding {
        ~Holding() { held = nullptr; }
        detail::Waiter*& held;
    };

    std::size_t waiting() const {
        const std::uint64_t taken = taken_;
        return queued_ - taken;
    }

    void note_emitted() override {
        Counts::add(emitted_, 1);
        if (emitted_ - queued_ < chunk_records_) return;
        hand_over();
        if (waiting() > most_waiting_ + most_unread_bytes / record_bytes_)
            throw Error("it emits faster than the job reads; co_await room() of its outlet between records");
    }

    void hand_over() {
        if (emitted_ == queued_) return;
        Queued queued{std::make_shared<HostRecords>(logic_->take(), queued_, record_bytes_), emitted_, logic_->save()};
        std::unique_lock lock = runtime::lock_briefly(mutex_);
        queue_.push_back(std::move(queued));
        queued_ = emitted_.load();
        lock.unlock();
        (*arrived_)();
    }

    keyline::Task<> room() override {
        // Records do not wait for a chunk to fill behind a coroutine that is slow without ever waiting.
        const bool is_its_turn =
            emitted_ - emitted_at_turn_ < chunk_records_ && pool_.shard().platform().steady_clock() < turn_ends_;
        if (waiting() < most_waiting_ && is_its_turn) co_return;
        if (held_ != nullptr) throw Error("only one task at a time may await room() of an outlet");
        detail::Waiter waiter;
        const Holding holding{held_ = &waiter};
        co_await waiter.suspension();
    }

    const std::string name_;
    const bool is_endless_;
    const std::size_t record_bytes_;
    const std::size_t chunk_records_;
    const std::size_t most_waiting_;
    runtime::TaskPool pool_;
    const std::function<void()>* arrived_ = nullptr;
    detail::Waiter* held_ = nullptr;
    std::unique_ptr<detail::SourceLogic> logic_;
    // Numbers of records from the job's first.
    std::atomic<std::uint64_t> emitted_ = 0;
    std::uint64_t emitted_at_turn_ = 0;
    runtime::Duration turn_ends_{};

    alignas(64) std::mutex mutex_;
    std::deque<Queued> queue_;
    std::string position_;  // After the last chunk that was taken.
    std::atomic<std::uint64_t> queued_ = 0;
    std::atomic<std::uint64_t> taken_ = 0;
    std::atomic<std::uint64_t> owed_ = 0;  // Before a stop.
    /// The coroutine has waited for something other than room, and so has given all that it had at hand.
    std::atomic<bool> has_rested_ = false;
    std::atomic<bool> has_returned_ = false;
};

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_coroutine_source(Graph& graph, CoroutineSourceSpec spec) {
    using namespace dataflow;
    const Supply supply = spec.is_endless ? Supply::endless : Supply::fixed;
    const std::string definition = "a coroutine at " + spec.definition;
    const auto make = [spec = std::move(spec)](const SourceSetup& setup) {
        return std::make_unique<CoroutineSource>(spec, setup);
    };
    return add_node(graph, {.name = "source",
                            .source = {.make = make, .supply = supply},
                            .role = Role::source,
                            .definition = definition,
                            .runs_tasks = true});
}
