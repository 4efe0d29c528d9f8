#include "base/thrown.hpp"
#include "dataflow/graph.hpp"

#include <keyline/detail/embedding.hpp>

#include <fmt/core.h>

namespace keyline::dataflow {
namespace {

/// A host's sink, committed in two phases. A barrier prepares its transaction, the checkpoint keeps the token, and once
/// that is durable the transaction is committed. So a run that resumes commits the saved token again, and takes back
/// whatever else there is.
class CustomSink final : public Sink {
public:
    CustomSink(const detail::CustomSinkSpec& spec, const SinkSetup& setup)
        : name_(setup.name), keeps_state_(!setup.state_folder.empty()), can_run_again_(setup.can_run_again) {
        call("start", [&] { logic_ = spec.make(); });
        if (!setup.saved) return;
        std::string_view saved = *setup.saved;
        prepared_ = stored::read_count(saved);
        if (stored::read_count(saved) != 0) token_ = saved;
    }
    CustomSink(const CustomSink&) = delete;
    CustomSink& operator=(const CustomSink&) = delete;

    /// With a state folder, only the next run knows what to take back.
    ~CustomSink() override {
        try {
            if (!keeps_state_ && (is_open_ || token_)) logic_->abort();
        } catch (...) {  // NOLINT(bugprone-empty-catch): nothing was committed, and the next run aborts again.
        }
    }

    void open() override {
        commit();
        call("abort", [this] { logic_->abort(); });
        is_open_ = !keeps_state_;
    }

    Task<> take(runtime::Shard& shard, Records& records, Failures& failures) {
        const auto is_free = [this] { return !is_committing_; };
        while (!mutex_.try_lock()) co_await shard.until(is_free);
        const std::lock_guard lock(mutex_, std::adopt_lock);
        is_open_ = true;
        logic_->write(records, failures);
    }

    /// Its records are no bytes, and come by `take`.
    Task<> write(runtime::Shard&, std::string_view) override { co_return; }

    Task<> flush(runtime::Shard& shard) override {
        const std::function<void()> prepare = [this] {
            call("prepare", [this] { token_ = logic_->prepare(++prepared_); });
            is_open_ = false;
        };
        if (is_open_) co_await shard.offload(prepare);
    }

    std::string save() override {
        Array<char> bytes;
        stored::write_count(bytes, prepared_);
        stored::write_count(bytes, token_ ? 1 : 0);
        return std::string(stored::view(bytes)) + token_.value_or("");
    }

    void sync() override {}

    /// A job without state that was stopped is taken back, unless its records could not be had again.
    void confirm() override {
        if (keeps_state_ || !can_run_again_) commit();
    }
    void publish() override { commit(); }

    std::vector<std::string> paths() const override { return {}; }

private:
    void commit() {
        if (!token_) return;
        is_committing_ = true;
        {
            const std::lock_guard lock(mutex_);
            call("commit", [this] { logic_->commit(*token_); });
            token_.reset();
        }
        is_committing_ = false;
    }

    void call(const char* verb, const std::function<void()>& action) const {
        try {
            action();
        } catch (...) {
            throw Error(fmt::format("the sink \"{}\" cannot {}: {}", name_, verb, thrown_error().what()));
        }
    }

    const std::string name_;
    const bool keeps_state_;
    const bool can_run_again_;
    std::unique_ptr<detail::SinkLogic> logic_;
    /// A commit runs beside the shard, which waits for it without blocking. A barrier comes only after it.
    std::mutex mutex_;
    std::atomic<bool> is_committing_ = false;
    /// There is a transaction to prepare. Without state there is one, even if it is empty.
    bool is_open_ = false;
    std::uint64_t prepared_ = 0;
    std::optional<std::string> token_;  // Until it is committed.
};

class CustomWriter final : public Operator {
public:
    explicit CustomWriter(const Setup& setup) : setup_(setup), sink_(static_cast<CustomSink&>(*setup.sink)) {}

    Task<> process(Batch& batch, Next next) override {
        if (batch.size != 0) {
            Failures failures;
            co_await sink_.take(setup_.shard, batch, failures);
            Counts::add(setup_.counts.records_out, batch.size - failures.size());
            setup_.ledger.add(Reject::Kind::bad, batch, std::move(failures), setup_.name);
        }
        if (batch.marker) co_await pass_marker(sink_, *setup_.part, *batch.marker, setup_.shard);
        co_await next.push(batch);
    }

private:
    Setup setup_;
    CustomSink& sink_;
};

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_custom_sink(Graph& graph, NodeId input, CustomSinkSpec spec) {
    using namespace dataflow;
    const std::string definition = "transactions with " + spec.definition;
    const auto make = [spec = std::move(spec)](const SinkSetup& setup) {
        return std::make_unique<CustomSink>(spec, setup);
    };
    const NodeId node = add_sink(graph, input, "write_to", definition, make);
    graph.nodes[node].make = [](const Setup& setup) { return std::make_unique<CustomWriter>(setup); };
    return node;
}
