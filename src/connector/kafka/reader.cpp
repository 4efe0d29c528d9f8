#include "connector/kafka/reader.hpp"

#include "connector/kafka/start.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>

namespace keyline::connector::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto look_every = 200ms;
constexpr auto ask_every = 1s;
constexpr std::chrono::milliseconds ask_timeout = 2s;
/// After a gap like this in looking or in draining, silence says nothing about a partition.
constexpr auto longest_gap = 1s;
/// So many questions in a row have to fail before the job believes it.
constexpr int convincing_failures = 2;
constexpr int convincing_denials = 10;

/// Leaves out what lies at or beyond the offset.
void cut(Fetched& piece, std::int64_t end) {
    const auto size = static_cast<std::size_t>(std::ranges::lower_bound(piece.offsets, end) - piece.offsets.begin());
    piece.offsets.resize(size);
    piece.times.resize(size);
    piece.next = std::min(piece.next, end);
}

/// Whichever shard is free drains the consumer into a short queue of pieces. A thread of its own watches the topic.
class Reader final : public dataflow::Source {
public:
    Reader(const ReaderSpec& spec, const dataflow::SourceSetup& setup, std::unique_ptr<PieceDecoding> decoding)
        : spec_(spec),
          name_(setup.name),
          piece_bytes_(setup.chunk_bytes),
          ready_limit_(setup.queue_bytes / 16),
          decoding_(std::move(decoding)),
          consumer_(spec.topic, spec.group, setup.queue_bytes),
          start_(consumer_, spec, setup),
          fetched_(start_.offsets.next),
          partitions_(start_.offsets, start_.present, spec.range.ends, spec.idle, setup.queue_bytes / 128,
                      Clock::now()),
          saved_(fetched_) {}

    runtime::Task<> pump(runtime::Shard& shard, const std::function<void()>& arrived) override {
        if (shard.index() == 0) {
            first_shard_ = &shard;
            consumer_.on_arrival([this] { wake(); });
            watcher_ = std::jthread([this, &arrived](const std::stop_token& stop) { watch(stop, arrived); });
            wake();
        }
        const auto is_due = [this] { return has_mail_ && ready_bytes_ < ready_limit_ && !is_draining_; };
        while (true) {
            co_await shard.yield_until(is_due);
            if (is_draining_.exchange(true)) continue;
            has_mail_ = false;
            std::vector<Fetched> pieces = consumer_.drain(piece_bytes_);
            co_await decoding_->prepare(shard, pieces);
            accept(std::move(pieces));
            is_draining_ = false;
            arrived();
        }
    }

    std::shared_ptr<dataflow::Chunk> take() override {
        const std::lock_guard lock(mutex_);
        if (ready_.empty() && !std::exchange(has_news_, false)) return nullptr;
        const auto now = Clock::now();
        Piece::Parts parts{.is_tick = true};
        if (!ready_.empty()) {
            parts.fetched = std::move(ready_.front());
            ready_.pop_front();
            ready_bytes_ -= parts.fetched.messages.capacity();
            parts.is_tick = !partitions_.take(parts.fetched, now);
            if (!partitions_.should_fetch(parts.fetched.partition)) has_mail_ = true;
        }
        parts.news = partitions_.news(parts.fetched.partition, now);
        parts.on_watermark = [this, partition = parts.fetched.partition, records = parts.fetched.size()](Micros time) {
            const std::lock_guard noting(mutex_);
            partitions_.note_watermark(partition, time, records);
            if (partitions_.align()) wake();
        };
        return decoding_->wrap(std::move(parts));
    }

    bool has_ended() override { return ask(&Partitions::has_ended); }
    bool is_behind() override { return ask(&Partitions::is_behind); }
    bool has_read_present() override { return !spec_.range.ends && ask(&Partitions::has_read_present); }
    bool has_one_partition() const override { return start_.offsets.next.size() == 1; }
    bool starts_at_present() const override { return spec_.range.ends || spec_.range.start == end_of_time; }

    void wind_down() override {
        const std::lock_guard lock(mutex_);
        is_stopping_ = true;
        watcher_.request_stop();
    }

    std::string save() override {
        const std::lock_guard lock(mutex_);
        saved_ = partitions_.offsets();
        return Offsets{start_.offsets.cluster_id, saved_, start_.offsets.ends, partitions_.landmarks()}.encode();
    }

    void acknowledge(bool is_last) override {
        if (is_last) save();
        consumer_.commit(saved_);
        if (is_last) consumer_.await_commit();
    }

    void report(Summary& summary) const override {
        decoding_->report(summary);
        const std::lock_guard lock(mutex_);
        if (outage_) summary.waits.push_back(*outage_);
        if (const auto partition = partitions_.straggler(Clock::now(), is_stopping_)) {
            summary.waits.push_back({fmt::format("partition {} of topic \"{}\"", *partition, spec_.topic.name),
                                     fmt::format("it is quiet, and holds windows open; set `idle` on source \"{}\" "
                                                 "to go on without it",
                                                 name_),
                                     false});
        }
    }

    void measure(SourceMetrics& metrics) const override {
        const std::lock_guard lock(mutex_);
        metrics.partitions = partitions_.measure();
        metrics.lag_records = 0;
        for (const PartitionMetrics& partition : metrics.partitions) *metrics.lag_records += partition.lag_records;
    }

private:
    bool ask(bool (Partitions::*question)() const) const {
        const std::lock_guard lock(mutex_);
        return (partitions_.*question)();
    }

    void wake() {
        has_mail_ = true;
        first_shard_.load()->notify();
    }

    void accept(std::vector<Fetched> pieces) {
        std::unique_lock lock(mutex_);
        if (failure_) std::rethrow_exception(failure_);
        drained_ = Clock::now();
        for (Fetched& piece : pieces) {
            if (spec_.range.ends) cut(piece, start_.present[piece.partition]);
            fetched_[piece.partition] = piece.next;
            partitions_.note_end(piece.partition, consumer_.known_end(piece.partition));
            ready_bytes_ += piece.messages.capacity();
            ready_.push_back(std::move(piece));
        }
        std::vector<bool> wanted(partitions_.size());
        for (std::size_t partition = 0; partition < wanted.size(); ++partition) {
            wanted[partition] = partitions_.should_fetch(partition);
        }
        lock.unlock();

        fetched_.resize(wanted.size());
        is_fetching_.resize(wanted.size());
        for (std::size_t partition = 0; partition < wanted.size(); ++partition) {
            if (wanted[partition] == is_fetching_[partition]) continue;
            wanted[partition] ? consumer_.start(partition, fetched_[partition]) : consumer_.stop(partition);
        }
        is_fetching_ = std::move(wanted);
    }

    void watch(const std::stop_token& stop, const std::function<void()>& arrived) {
        std::condition_variable_any never;
        std::unique_lock lock(mutex_);
        Clock::time_point looked = Clock::now();
        Clock::time_point asked = looked;
        for (std::uint64_t times_down = 0;
             !never.wait_for(lock, stop, look_every, [&] { return stop.stop_requested(); });) {
            const Client::Troubles troubles = consumer_.client().troubles();
            const bool went_down = std::exchange(times_down, troubles.times_all_down) != times_down;
            if (went_down || failed_questions_ != 0 || Clock::now() - asked >= ask_every) {
                lock.unlock();
                const Client::Description topic = consumer_.describe(ask_timeout);
                lock.lock();
                asked = Clock::now();
                learn(topic, went_down);
            }
            const auto now = Clock::now();
            const bool is_stalled = (has_mail_ || is_draining_) && now - drained_ > longest_gap;
            if (now - std::exchange(looked, now) > longest_gap || is_stalled || failed_questions_ != 0) {
                partitions_.restart_quiet(now);
            } else if (look(now)) {
                has_news_ = true;
                arrived();
            }
        }
    }

    void learn(const Client::Description& topic, bool went_down) {
        denials_ = topic.error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ? denials_ + 1 : 0;
        if (topic.error == RD_KAFKA_RESP_ERR_NO_ERROR) {
            failed_questions_ = 0;
            outage_.reset();
            if (spec_.range.ends || topic.partitions <= partitions_.size()) return;
            partitions_.grow(topic.partitions, Clock::now());
            return wake();
        }
        if (++failed_questions_ < convincing_failures && !went_down) return;
        Client& client = consumer_.client();
        if (denials_ >= convincing_denials) {
            failure_ = std::make_exception_ptr(
                Error(fmt::format("{}: the topic \"{}\" has been deleted", client.place(), spec_.topic.name)));
            return wake();
        }
        const bool has_answered = topic.error > RD_KAFKA_RESP_ERR_NO_ERROR;
        const std::string cause = has_answered ? "" : client.troubles().text;
        outage_ = {client.place(), cause.empty() ? rd_kafka_err2str(topic.error) : cause};
    }

    bool look(Clock::time_point now) {
        for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
            partitions_.note_end(partition, consumer_.known_end(partition));
        }
        return partitions_.review(now);
    }

    const ReaderSpec spec_;
    const std::string name_;
    const std::size_t piece_bytes_;
    const std::size_t ready_limit_;
    const std::unique_ptr<PieceDecoding> decoding_;
    std::atomic<runtime::Shard*> first_shard_ = nullptr;
    std::atomic<bool> has_mail_ = false;
    Consumer consumer_;
    const Start start_;

    std::atomic<bool> is_draining_ = false;  // Whoever sets it owns the next two.
    std::vector<std::int64_t> fetched_;
    std::vector<bool> is_fetching_;

    mutable std::mutex mutex_;
    Partitions partitions_;
    std::deque<Fetched> ready_;
    std::atomic<std::size_t> ready_bytes_ = 0;
    Clock::time_point drained_;
    std::vector<std::int64_t> saved_;
    bool has_news_ = false;
    bool is_stopping_ = false;
    int failed_questions_ = 0;
    int denials_ = 0;  // Answers in a row that the topic does not exist.
    std::optional<Wait> outage_;
    std::exception_ptr failure_;
    std::jthread watcher_;
};

}  // namespace

std::unique_ptr<dataflow::Source> make_reader(const ReaderSpec& spec, const dataflow::SourceSetup& setup,
                                              std::unique_ptr<PieceDecoding> decoding) {
    return std::make_unique<Reader>(spec, setup, std::move(decoding));
}

}  // namespace keyline::connector::kafka
