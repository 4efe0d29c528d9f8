#include "io/typed/input_queue.hpp"

#include "dataflow/graph.hpp"
#include "dataflow/host/host_records.hpp"
#include "runtime/spin.hpp"

namespace keyline::detail {

class InputQueue::Reader final : public dataflow::Source {
public:
    Reader(std::shared_ptr<InputQueue> queue, const dataflow::SourceSetup& setup)
        : queue_(std::move(queue)),
          chunk_records_(std::clamp<std::size_t>(setup.chunk_bytes / queue_->record_bytes_, 1, 2 * batch_rows)) {
        std::string_view saved = setup.saved ? std::string_view(*setup.saved) : std::string_view("\0\0", 2);
        const std::uint64_t taken = stored::read_count(saved);
        had_ended_ = stored::read_count(saved) != 0;

        const auto lock = runtime::lock_briefly(queue_->mutex_);
        if (queue_->has_reader_)
            throw Error("the input \"" + setup.name + "\" is being read by another run of the job");
        if (had_ended_ && !queue_->cut_ && queue_->pushed_ != queue_->taken_) {
            throw Error(setup.state_folder + ": the input \"" + setup.name +
                        "\" was closed in an earlier run, so what has been pushed to it would not be read; use a new "
                        "state folder, and to go on in a later run, call `stop` in place of `close`");
        }
        queue_->has_reader_ = true;
        // What was pushed to another process is gone, so only a simulated run can go back.
        if (queue_->cut_) queue_->taken_ = taken;
        queue_->most_waiting_ = 4 * setup.shards.size() * chunk_records_;
        queue_->reading_ = had_ended_ ? Reading::no_longer : Reading::now;
    }
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    ~Reader() override {
        wind_down();
        const auto lock = runtime::lock_briefly(queue_->mutex_);
        queue_->has_reader_ = false;
        queue_->arrived_ = nullptr;
    }

    runtime::Task<> pump(runtime::Shard&, const std::function<void()>& arrived) override {
        const auto lock = runtime::lock_briefly(queue_->mutex_);
        queue_->arrived_ = &arrived;
        arrived();
        co_return;
    }

    void wind_down() override {
        const auto lock = runtime::lock_briefly(queue_->mutex_);
        queue_->reading_ = Reading::no_longer;
        queue_->has_room_.notify_all();
    }

    bool is_drained() override { return had_ended_ || !is_behind(); }

    void mark_accepted() override {
        const auto lock = runtime::lock_briefly(queue_->mutex_);
        marked_ = had_ended_ ? 0 : queue_->pushed_;
    }
    bool has_given_marked() override {
        const auto lock = runtime::lock_briefly(queue_->mutex_);
        return queue_->taken_ >= marked_;
    }

    std::shared_ptr<dataflow::Chunk> take() override {
        InputQueue& queue = *queue_;
        const auto lock = runtime::lock_briefly(queue.mutex_);
        if (queue.taken_ == queue.pushed_) return nullptr;
        const bool keeps = queue.cut_ != nullptr;
        const std::size_t count =
            std::min<std::size_t>(queue.pushed_ - queue.taken_, keeps ? queue.cut_() : chunk_records_);
        const std::uint64_t first = std::exchange(queue.taken_, queue.taken_ + count);
        queue.has_room_.notify_all();
        const bool is_awaited = queue.reading_ == Reading::no_longer || first < marked_;  // By the conductor.
        if (is_awaited && queue.arrived_ != nullptr) (*queue.arrived_)();
        return std::make_shared<dataflow::HostRecords>(queue.records_->take(keeps ? first : 0, count, keeps), first,
                                                       queue.record_bytes_);
    }

    bool has_ended() override {
        const auto lock = runtime::lock_briefly(queue_->mutex_);
        return queue_->is_closed_ && queue_->taken_ == queue_->pushed_;
    }

    bool is_behind() override {
        const auto lock = runtime::lock_briefly(queue_->mutex_);
        return queue_->taken_ != queue_->pushed_;
    }

    bool has_read_present() override { return true; }

    std::string save() override {
        Array<char> bytes;
        stored::write_count(bytes, queue_->taken_);
        stored::write_count(bytes, has_ended() ? 1 : 0);
        return std::string(stored::view(bytes));
    }

private:
    std::shared_ptr<InputQueue> queue_;
    std::size_t chunk_records_;
    bool had_ended_;
    std::uint64_t marked_ = 0;
};

void InputQueue::push(void* record) {
    std::unique_lock lock = runtime::lock_briefly(mutex_);
    has_room_.wait(lock, [this] { return cut_ || reading_ != Reading::now || pushed_ - taken_ < most_waiting_; });
    if (is_closed_) throw Error("the input is closed; push all records before calling close");
    if (reading_ == Reading::no_longer && !cut_)
        throw Error("the job has stopped, and takes no more input; its `wait` says why");
    records_->add(record);
    if (pushed_++ == taken_ && arrived_ != nullptr) (*arrived_)();
}

void InputQueue::close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    if (arrived_ != nullptr) (*arrived_)();
}

void InputQueue::start_simulating(std::function<std::size_t()> cut) {
    const std::lock_guard lock(mutex_);
    if (has_reader_ || cut_) throw Error("the job's inputs are being read by another run or simulator");
    pushed_ -= std::exchange(taken_, 0);
    cut_ = std::move(cut);
}

void InputQueue::stop_simulating() {
    const std::lock_guard lock(mutex_);
    records_->clear();
    pushed_ = taken_ = 0;
    is_closed_ = false;
    reading_ = Reading::not_yet;
    cut_ = nullptr;
}

Link add_input(const std::shared_ptr<Plan>& plan, std::unique_ptr<Pushed> records, std::size_t record_bytes) {
    const auto queue = std::make_shared<InputQueue>(std::move(records), record_bytes);
    const auto make = [queue](const dataflow::SourceSetup& setup) {
        return std::make_unique<InputQueue::Reader>(queue, setup);
    };
    const NodeId node = dataflow::add_node(plan->edit(), {.name = "input",
                                                          .source = {.make = make, .supply = dataflow::Supply::passing},
                                                          .role = dataflow::Role::source,
                                                          .definition = "pushed"});
    plan->inputs.push_back(queue);
    return Link::of_source(plan, node, true);
}

void push_to(InputQueue& queue, void* record) { queue.push(record); }

void close_input(InputQueue& queue) { queue.close(); }

}  // namespace keyline::detail
