#include "connector/kafka/writer.hpp"

#include "base/diagnostic.hpp"
#include "connector/kafka/courier.hpp"
#include "connector/kafka/progress.hpp"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

namespace keyline::connector::kafka {
namespace {

constexpr std::chrono::seconds patience_when_stopping(10);

std::string random_id() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

/// What a checkpoint keeps of the transaction that commits it.
struct Receipt {
    std::string encode() const {
        Array<char> out;
        for (const std::string* text : {&transactional_id, &folder, &marker}) stored::write_text(out, *text);
        return std::string(stored::view(out));
    }
    static Receipt decode(std::string_view in) {
        return {std::string(stored::read_text(in)), std::string(stored::read_text(in)),
                std::string(stored::read_text(in))};
    }

    std::string transactional_id;
    std::string folder;  // The state folder's id.
    std::string marker;  // The last one in the progress topic while this checkpoint is the last.
};

/// A state folder keeps the id that it started with, so that sinks may come and go.
Receipt first_receipt(const Topic& connection, const dataflow::CommitterSetup& setup) {
    Receipt receipt = setup.last ? Receipt::decode(*setup.last)
                                 : Receipt{fmt::format("keyline-{}-{}", setup.job_name, connection.name), random_id()};
    if (setup.state_folder.empty()) receipt.transactional_id += "-whole";
    const auto stated = connection.properties.find("transactional.id");
    if (stated != connection.properties.end()) receipt.transactional_id = stated->second;
    if (setup.state_folder.empty() && !setup.can_run_again) receipt.transactional_id.clear();
    return receipt;
}

Topic without_id(Topic connection) {
    connection.properties.erase("transactional.id");
    return connection;
}

class Transactions final : public dataflow::Committer {
public:
    Transactions(const std::vector<Output>& outputs, const Topic& connection, const dataflow::CommitterSetup& setup)
        : receipt_(first_receipt(connection, setup)),
          producer_(without_id(connection), receipt_.transactional_id, setup.queue_bytes / 2),
          courier_(producer_, setup.queue_bytes / 4) {
        for (const Output& output : outputs) topics_[output.topic.name] = producer_.open(output.topic.name);
        if (setup.state_folder.empty()) {
            if (!receipt_.transactional_id.empty()) producer_.fence();
            return;
        }
        progress_.emplace(producer_, connection, receipt_.transactional_id);
        recover(outputs, setup);
    }

    std::string receipt() const override { return receipt_.encode(); }

    void prepare(std::uint64_t epoch) override {
        // The run tells apart the checkpoints that two copies of one folder take.
        receipt_.marker = fmt::format(R"({{"folder":"{}","checkpoint":{},"run":"{}"}})", receipt_.folder, epoch, run_);
    }

    void commit() override {
        courier_.finish_sending();
        if (progress_) progress_->send(receipt_.marker);
        producer_.commit();
        courier_.release();
    }

    void close() noexcept override {
        courier_.stop();
        producer_.abort();
    }

    bool is_transactional() const override { return !receipt_.transactional_id.empty(); }
    runtime::Duration longest_rest() const override { return producer_.transaction_timeout() / 3; }
    void hurry() noexcept override { producer_.limit_waits(patience_when_stopping); }
    void abandon() noexcept override { producer_.limit_waits({}); }
    void report(Summary& summary) const override { producer_.report(summary); }

    Courier& courier() { return courier_; }
    rd_kafka_topic_t* topic(const std::string& name) const { return topics_.at(name); }
    std::size_t largest() const { return producer_.largest(); }

private:
    void recover(const std::vector<Output>& outputs, const dataflow::CommitterSetup& setup) {
        const std::optional<Receipt> prepared =
            setup.prepared ? std::optional(Receipt::decode(*setup.prepared)) : std::nullopt;
        const bool is_reset = std::ranges::any_of(
            outputs, [&](const Output& output) { return std::ranges::count(setup.reset, output.name) != 0; });
        const auto fits = [&](const std::string& marker) {
            return is_reset || marker == receipt_.marker || (prepared && marker == prepared->marker);
        };
        // A process that is going to be refused should not fence the one that has the right folder.
        if (const std::string& seen = progress_->peek(); !seen.empty() && !fits(seen) && !is_earlier(seen)) {
            refuse(seen, outputs.front().name, setup);
        }
        producer_.fence();
        const std::string& marker = progress_->settle();
        if (!fits(marker)) refuse(marker, outputs.front().name, setup);
        receipt_.marker = marker;
    }

    /// Whether it may be a marker that the last checkpoint's has replaced, though readers cannot see that yet.
    bool is_earlier(const std::string& marker) const {
        return checkpoint_of(marker) + 1 == checkpoint_of(receipt_.marker);
    }

    static std::uint64_t checkpoint_of(const std::string& marker) {
        constexpr std::string_view lead = "\"checkpoint\":";
        const std::size_t at = marker.find(lead);
        return at == std::string::npos ? 0 : std::strtoull(marker.c_str() + at + lead.size(), nullptr, 10);
    }

    [[noreturn]] void refuse(const std::string& marker, const std::string& sink,
                             const dataflow::CommitterSetup& setup) const {
        const std::string topic = fmt::format("topic \"{}\"", progress_->name());
        std::string cause = fmt::format(
            "the state folder is foreign: {} shows that another folder has written this job's output", topic);
        std::string remedy = "use that folder, or give this job another name";
        if (marker.empty()) {
            cause =
                fmt::format("the state folder is foreign to this cluster: {} has no marker of its checkpoint", topic);
            remedy = "write to the cluster that it was used with";
        } else if (marker.find(receipt_.folder) != std::string::npos) {
            cause = fmt::format(
                "the state folder is stale: it is at checkpoint {}, but {} shows that a copy of it has committed "
                "checkpoint {}",
                checkpoint_of(receipt_.marker), topic, checkpoint_of(marker));
            remedy = "use the newest copy";
        }
        throw Error(
            render({.place = setup.state_folder,
                    .message = (setup.last ? "cannot resume: " : "cannot start: ") + cause,
                    .help = fmt::format("{}; or go on from this one with `--reset {}`, which may write results again",
                                        remedy, sink)}));
    }

    Receipt receipt_;
    const std::string run_ = random_id();
    Producer producer_;
    std::map<std::string, rd_kafka_topic_t*> topics_;
    std::optional<Progress> progress_;
    Courier courier_;
};

class TopicSink final : public dataflow::Sink {
public:
    TopicSink(Transactions& transactions, const std::string& topic, bool takes_lines)
        : transactions_(transactions), topic_(transactions.topic(topic)), takes_lines_(takes_lines) {}

    runtime::Task<> write(runtime::Shard& shard, std::string_view bytes) override {
        Array<char> messages;
        if (!takes_lines_) messages.append(bytes);
        while (takes_lines_ && !bytes.empty()) {
            const std::size_t size = bytes.find('\n');
            Message{.value = bytes.substr(0, size)}.write(messages);
            bytes.remove_prefix(size + 1);
        }
        return transactions_.courier().write(shard, topic_, barriers_, std::move(messages));
    }

    runtime::Task<> flush(runtime::Shard& /*shard*/) override {
        ++barriers_;
        co_return;
    }

    std::size_t largest_record() const override { return transactions_.largest(); }

    // The transaction does all of this.
    void open() override {}
    std::string save() override { return {}; }
    void sync() override {}
    void publish() override {}
    std::vector<std::string> paths() const override { return {}; }

private:
    Transactions& transactions_;
    rd_kafka_topic_t* topic_;
    const bool takes_lines_;
    std::uint64_t barriers_ = 0;
};

}  // namespace

Topic shared_connection(std::span<const Output> outputs) {
    const auto brokers_of = [](const Output& output) -> std::set<std::string> {
        return absl::StrSplit(output.topic.brokers, ',');
    };
    const Output& first = outputs.front();
    Topic connection = first.topic;
    for (const Output& output : outputs) {
        if (brokers_of(output) != brokers_of(first)) {
            throw Error(render(
                {.message = fmt::format("\"{}\" and \"{}\" name different brokers, but a job writes to one cluster",
                                        first.name, output.name),
                 .help = "give them the same brokers, since one transaction covers both"}));
        }
        for (const auto& [name, value] : output.topic.properties) {
            if (connection.properties.emplace(name, value).first->second == value) continue;
            throw Error(render(
                {.message = fmt::format("\"{}\" gives the Kafka property `{}` another value than an earlier sink",
                                        output.name, name),
                 .help = "set it once: a job's sinks share one producer"}));
        }
    }
    return connection;
}

std::unique_ptr<dataflow::Committer> make_committer(const std::vector<Output>& outputs,
                                                    const dataflow::CommitterSetup& setup) {
    return std::make_unique<Transactions>(outputs, shared_connection(outputs), setup);
}

std::unique_ptr<dataflow::Sink> make_sink(const std::string& topic, bool takes_lines,
                                          const dataflow::SinkSetup& setup) {
    return std::make_unique<TopicSink>(static_cast<Transactions&>(*setup.committer), topic, takes_lines);
}

}  // namespace keyline::connector::kafka
