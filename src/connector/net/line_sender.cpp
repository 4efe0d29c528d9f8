#include "connector/net/line_sender.hpp"

#include "base/diagnostic.hpp"
#include "connector/net/backlog.hpp"
#include "connector/net/peer_link.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <mutex>

namespace keyline::connector::net {
namespace {

using namespace std::chrono_literals;
using runtime::Duration;
using runtime::Task;
using runtime::Transfer;

constexpr std::uint64_t most_waiting_bytes = 256 << 10;
constexpr std::uint64_t check_every_bytes = 1 << 20;
constexpr std::uint64_t most_saved_bytes = 128 << 20;

constexpr Duration first_retry_after = 10ms;
constexpr Duration longest_retry_after = 1s;
/// Acknowledgements wake nobody.
constexpr Duration check_every = 20ms;
/// How long a stop waits for the peer, and how long the end of a job waits for the peer to close.
constexpr Duration closing_patience = 2s;

constexpr Duration stalled_after = 2s;

/// `write` sends what the socket takes at once. The pump, on the same shard, does all the waiting.
class LineSender final : public dataflow::Sink {
public:
    LineSender(Address address, std::string header, const dataflow::SinkSetup& setup)
        : address_(std::move(address)),
          name_("tcp://" + address_.text()),
          header_(std::move(header)),
          platform_(setup.platform),
          can_leave_to_next_run_(setup.is_endless && !setup.state_folder.empty()) {
        if (setup.saved) backlog_.add(*setup.saved);
    }

    void open() override {}
    void sync() override {}
    void publish() override {}
    std::vector<std::string> paths() const override { return {}; }

    Task<> pump(runtime::Shard& shard, const std::atomic<bool>& is_stopping) override {
        is_stopping_ = &is_stopping;
        const auto never = [] { return false; };
        for (Duration retry_after = first_retry_after;; retry_after = std::min(2 * retry_after, longest_retry_after)) {
            const Duration started = platform_.steady_clock();
            co_await connect(shard);
            if (link_) co_await tend(shard);
            if (is_delivered_) co_return;
            if (platform_.steady_clock() - started > longest_retry_after) retry_after = first_retry_after;
            const Duration due = platform_.steady_clock() + retry_after;
            co_await shard.until(never, due);
        }
    }

    Task<> write(runtime::Shard& shard, std::string_view bytes) override {
        backlog_.add(bytes);
        send();
        if (std::exchange(checks_, sent_ / check_every_bytes) != sent_ / check_every_bytes) note_acknowledgements();
        const auto has_room = [this] { return backlog_.end() - sent_ <= most_waiting_bytes; };
        if (has_room()) co_return;
        co_await wait_for(shard, has_room);
        if (!has_room() && (!can_leave_to_next_run_ || backlog_.end() - acknowledged_ > most_saved_bytes)) give_up();
    }

    Task<> flush(runtime::Shard& /*shard*/) override { co_return; }

    Task<> finish(runtime::Shard& shard) override {
        is_finishing_ = has_news_ = true;
        const auto is_done = [this] {
            return is_delivered_ || (!link_ && is_all_acknowledged() && !needs_connection());
        };
        co_await wait_for(shard, is_done);
        note_acknowledgements();
        if (is_all_acknowledged()) co_return;
        if (!can_leave_to_next_run_) give_up();
        const std::lock_guard lock(mutex_);
        left_bytes_ = backlog_.end() - backlog_.record_before(acknowledged_);
    }

    std::string save() override {
        note_acknowledgements();
        std::string saved;
        const std::uint64_t begin = backlog_.record_before(acknowledged_);
        while (begin + saved.size() != backlog_.end()) saved += backlog_.from(begin + saved.size());
        return saved;
    }

    void report(Summary& summary) const override {
        const std::lock_guard lock(mutex_);
        if (!trouble_.empty()) summary.waits.push_back({name_, trouble_});
        if (left_bytes_ == 0) return;
        summary.warnings.push_back(fmt::format(
            "{} has not taken the last {} bytes; they are saved, and the next run sends them", name_, left_bytes_));
    }

private:
    bool is_all_acknowledged() const { return acknowledged_ == backlog_.end(); }
    /// An output with no records is still owed its header and its end, unless the job is only being stopped.
    bool needs_connection() const { return !has_connected_ && !is_hurried() && !can_leave_to_next_run_; }
    bool is_hurried() const { return is_stopping_ != nullptr && *is_stopping_; }

    /// Until it holds, or a stop has run out of patience.
    template <class Condition>
    Task<> wait_for(runtime::Shard& shard, const Condition& holds) {
        const auto holds_or_is_hurried = [&] { return holds() || is_hurried(); };
        co_await shard.until(holds_or_is_hurried);
        if (holds()) co_return;
        if (!give_up_at_) give_up_at_ = platform_.steady_clock() + closing_patience;
        if (platform_.steady_clock() < *give_up_at_) co_await shard.until(holds, give_up_at_);
    }

    [[noreturn]] void give_up() const {
        const std::lock_guard lock(mutex_);
        throw Error(render({.place = name_,
                            .message = "the job was stopped before this peer had taken all records" +
                                       (trouble_.empty() ? "" : ": " + trouble_),
                            .help = "run the job again once the peer is reading"}));
    }

    void set_trouble(std::string text) {
        const std::lock_guard lock(mutex_);
        trouble_ = std::move(text);
    }

    Task<> connect(runtime::Shard& shard) {
        try {
            runtime::Descriptor socket = co_await connect_to(shard, address_);
            link_.emplace(PeerLink{std::move(socket), header_});
            has_connected_ = true;
            set_trouble("");
        } catch (const Error& error) {
            set_trouble(error.what());
        }
    }

    /// Until the connection has broken, or everything has been delivered.
    Task<> tend(runtime::Shard& shard) {
        PeerLink& link = *link_;
        const auto has_work = [&] {
            return has_news_ || (link.readable.done && !link.peer_ended_at) || (link.is_full && link.writable.done);
        };
        while (true) {
            if (link.readable.done && !link.peer_ended_at) hear(shard);
            if (link.writable.done) link.is_full = false;
            send();
            review();
            has_news_ = false;
            if (link.failure != 0 || is_delivered_) break;
            if (link.is_full && link.writable.done) start(shard, link.writable);
            is_checking_ = !is_all_acknowledged() || is_finishing_;
            const std::optional<Duration> due =
                is_checking_ ? std::optional(platform_.steady_clock() + check_every) : std::nullopt;
            co_await shard.until(has_work, due);
        }
        for (Transfer* transfer : {&link.readable, &link.writable}) {
            if (!transfer->done) shard.reactor().cancel(*transfer);
        }
        const auto is_quiet = [&] { return link.readable.done && link.writable.done; };
        co_await shard.until(is_quiet);
        if (!is_delivered_) set_trouble("the connection broke: " + std::generic_category().message(link.failure));
        link_.reset();
    }

    static void start(runtime::Shard& shard, Transfer& transfer) {
        transfer.done = false;
        shard.reactor().submit(transfer);
    }

    /// Whatever the peer sends is dropped, since closing with input unread would reset the connection.
    void hear(runtime::Shard& shard) {
        std::array<char, 4096> dropped;
        const ssize_t size = recv(link_->socket.get(), dropped.data(), dropped.size(), MSG_DONTWAIT);
        if (size == 0) {
            link_->peer_ended_at = platform_.steady_clock();
            if (link_->unacknowledged() == 0) link_->sent_before_end = sent_;
            backlog_.end_piece();
        } else if (size < 0 && errno != EAGAIN) {
            fail(errno);
        } else {
            start(shard, link_->readable);
        }
    }

    void send() {
        while (link_ && link_->failure == 0 && !link_->is_full) {
            const std::string_view bytes = link_->header_left.empty() ? backlog_.from(sent_) : link_->header_left;
            if (bytes.empty()) break;
            const ssize_t size = ::send(link_->socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
            if (size < 0 && errno == EAGAIN) {
                link_->is_full = true;
            } else if (size < 0) {
                fail(errno);
            } else if (link_->header_left.empty()) {
                sent_ += size;
            } else {
                link_->header_left.remove_prefix(size);
            }
        }
        has_news_ |= !is_checking_;
    }

    /// A peer that ends its side may have closed with everything read, or may read on and die later. It had closed if
    /// the reset answers the next record, or comes so late that it answers a keep-alive.
    bool has_peer_left_in_order() const {
        const std::optional<std::uint64_t> before = link_->sent_before_end;
        if (!before || link_->unacknowledged() < sent_ - *before) return false;
        return sent_ > *before || platform_.steady_clock() - *link_->peer_ended_at >= keep_alive_after;
    }

    /// Nothing that is kept counts as delivered any more.
    void fail(int code) {
        if (link_->failure != 0) return;
        link_->failure = code;
        if (has_peer_left_in_order()) backlog_.drop_before(*link_->sent_before_end);
        sent_ = acknowledged_ = backlog_.begin();
        has_news_ = true;
    }

    void note_acknowledgements() {
        if (!link_ || link_->failure != 0) return;
        const std::uint64_t unacknowledged = link_->unacknowledged();
        if (const int code = link_->take_error(); code != 0) return fail(code);
        acknowledged_ = std::max(acknowledged_, sent_ - std::min(sent_, unacknowledged));
        backlog_.drop_before(acknowledged_ - std::min(acknowledged_, link_->most_unread()));
    }

    void watch_progress(Duration now) {
        if (std::exchange(link_->progress, acknowledged_) != acknowledged_ || !link_->progress_at)
            link_->progress_at = now;
        set_trouble(now - *link_->progress_at < stalled_after ? "" : "it is connected, but takes nothing");
        if (is_all_acknowledged()) link_->progress_at.reset();
    }

    void review() {
        note_acknowledgements();
        PeerLink& link = *link_;
        if (link.failure != 0) return;
        const Duration now = platform_.steady_clock();
        watch_progress(now);
        if (!is_finishing_ || sent_ != backlog_.end() || !link.header_left.empty()) return;
        if (!link.ended_at) {
            shutdown(link.socket.get(), SHUT_WR);
            link.ended_at = now;
        }
        const bool has_peer_ended = link.peer_ended_at && now - *link.peer_ended_at >= check_every;
        is_delivered_ = is_all_acknowledged() && (has_peer_ended || now - *link.ended_at >= closing_patience);
    }

    const Address address_;
    const std::string name_;
    const std::string header_;
    runtime::Platform& platform_;
    const bool can_leave_to_next_run_;

    Backlog backlog_;
    std::uint64_t sent_ = 0;
    std::uint64_t acknowledged_ = 0;
    std::uint64_t checks_ = 0;
    std::optional<PeerLink> link_;
    bool has_connected_ = false;
    bool has_news_ = false;  // For the pump.
    bool is_checking_ = false;
    bool is_finishing_ = false;
    bool is_delivered_ = false;

    const std::atomic<bool>* is_stopping_ = nullptr;
    std::optional<Duration> give_up_at_;

    mutable std::mutex mutex_;
    std::string trouble_;
    std::uint64_t left_bytes_ = 0;
};

}  // namespace

std::unique_ptr<dataflow::Sink> make_line_sender(const Address& address, std::string header,
                                                 const dataflow::SinkSetup& setup) {
    return std::make_unique<LineSender>(address, std::move(header), setup);
}

}  // namespace keyline::connector::net
