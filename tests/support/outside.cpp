#include "support/outside.hpp"

#include "dataflow/graph.hpp"

#include <keyline/detail/embedding.hpp>

#include <algorithm>
#include <deque>

namespace keyline::testing {
namespace {

void fail_with(runtime::SimulatedDisk& disk) { disk.list("nowhere"); }

detail::NodeId lines_of(const detail::Graph& graph, const std::string& sink) {
    const auto is_it = [&](const dataflow::Node& node) { return node.make_sink && node.name == sink; };
    return std::ranges::find_if(graph.nodes, is_it)->inputs.front();
}

class Transaction final : public dataflow::Committer {
public:
    Transaction(Broker& broker, runtime::SimulatedDisk& disk, const dataflow::CommitterSetup& setup)
        : broker_(broker), disk_(disk), run_(++broker.runs), receipt_(broker.marker) {
        if (receipt_ != setup.last.value_or("") && receipt_ != setup.prepared)
            throw Error("the state folder has lost the commit " + receipt_);
        if (setup.prepared) ++(receipt_ == setup.prepared ? broker.chose_prepared : broker.chose_last);
    }

    std::string receipt() const override { return receipt_; }
    void prepare(std::uint64_t epoch) override { receipt_ = std::to_string(epoch) + " of run " + std::to_string(run_); }
    void commit() override {
        fail_with(disk_);
        broker_.output += pending.front();
        broker_.marker = receipt_;
        pending.pop_front();
    }

    /// What was written between barriers.
    std::deque<std::string> pending{""};

private:
    Broker& broker_;
    runtime::SimulatedDisk& disk_;
    const std::uint64_t run_;
    std::string receipt_;
};

class TransactionSink final : public dataflow::Sink {
public:
    explicit TransactionSink(const dataflow::SinkSetup& setup)
        : pending_(static_cast<Transaction*>(setup.committer)->pending) {}

    runtime::Task<> write(runtime::Shard&, std::string_view bytes) override {
        pending_.back() += bytes;
        co_return;
    }
    runtime::Task<> flush(runtime::Shard&) override {
        pending_.emplace_back();
        co_return;
    }
    void open() override {}
    std::string save() override { return {}; }
    void sync() override {}
    void publish() override {}
    std::vector<std::string> paths() const override { return {}; }

private:
    std::deque<std::string>& pending_;
};

class TwoPhases final : public detail::SinkLogic {
public:
    TwoPhases(Database& database, runtime::SimulatedDisk& disk) : database_(database), disk_(disk) {}

    void write(Records& in, Failures&) override {
        open_ += static_cast<const dataflow::TextColumn&>(*in.values).text.joined();
    }
    std::string prepare(std::uint64_t number) override {
        fail_with(disk_);
        return database_.prepared.insert_or_assign(std::to_string(number), std::exchange(open_, {})).first->first;
    }
    void commit(std::string_view token) override {
        fail_with(disk_);
        if (const auto found = database_.prepared.find(token); found != database_.prepared.end())
            database_.output += database_.prepared.extract(found).mapped();
    }
    void abort() override {
        fail_with(disk_);
        database_.prepared.clear();
    }

private:
    Database& database_;
    runtime::SimulatedDisk& disk_;
    std::string open_;
};

}  // namespace

void Broker::follow(detail::Graph& graph, const std::string& sink) {
    dataflow::add_sink(graph, lines_of(graph, sink), "broker", "",
                       [](const dataflow::SinkSetup& setup) { return std::make_unique<TransactionSink>(setup); });
}

dataflow::MakeCommitter Broker::committer(runtime::SimulatedDisk& disk) {
    return [this, &disk](const dataflow::CommitterSetup& setup) {
        return std::make_unique<Transaction>(*this, disk, setup);
    };
}

void Database::follow(detail::Graph& graph, const std::string& sink, runtime::SimulatedDisk& disk) {
    add_custom_sink(graph, lines_of(graph, sink), {[this, &disk] { return std::make_unique<TwoPhases>(*this, disk); }});
}

}  // namespace keyline::testing
