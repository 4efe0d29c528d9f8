#include "connector/net/server.hpp"

#include "connector/net/connection.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <mutex>

namespace keyline::connector::net {
namespace {

using runtime::Duration;
using runtime::Transfer;

constexpr std::chrono::seconds review_every(1);
constexpr std::chrono::milliseconds retry_every(10);
constexpr std::chrono::seconds time_to_drain(2);
/// A client that has been silent for this long gives way to a new one, if there is no room for both.
constexpr std::chrono::seconds least_silence(1);

/// The store and the files of the job need descriptors too.
std::size_t connection_limit() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return std::min<std::size_t>(limit.rlim_cur - std::min<std::size_t>(limit.rlim_cur / 2, 1024), 16'384);
}

/// Linux gives what has gone wrong with a new connection as the failure of `accept`.
bool is_fault_of_caller(int code) {
    constexpr std::array codes{ECONNABORTED, EPROTO,       ENOPROTOOPT, ENETDOWN,  ENETUNREACH,
                               EHOSTDOWN,    EHOSTUNREACH, ENONET,      EOPNOTSUPP};
    return std::ranges::find(codes, code) != codes.end();
}

}  // namespace

/// One shard's connections. That of shard 0 also accepts clients for all.
class Server::Station {
public:
    Station(Server& server, runtime::Shard& shard)
        : server_(server), shard_(shard), home_{shard.reactor(), *server.memory_} {}

    /// Any thread may call it.
    void hand_over(runtime::Descriptor socket) {
        ++clients;
        const std::lock_guard lock(mutex_);
        handed_.push_back(std::move(socket));
        has_handed_ = true;
        shard_.notify();
    }

    runtime::Task<> serve(Protocol& protocol) {
        protocol_ = &protocol;
        int looks = 0;
        // The first look fails, so that what a turn has read gets its turn too.
        const auto has_work = [&] { return looks++ > 0 && is_called_for(); };
        while (true) {
            take_turn();
            looks = 0;
            const std::optional<Duration> due = deadline();
            co_await shard_.until(has_work, due);
        }
    }

    std::atomic<std::size_t> clients = 0;

private:
    bool is_called_for() const {
        return !home_.ended.empty() || !home_.due.empty() || has_handed_.load(std::memory_order_relaxed) ||
               protocol_->has_news() || (!lack_room_.empty() && protocol_->has_room()) ||
               (!drain_by_ && !server_.is_listening_) || (is_crowded_ != server_.is_full_) ||
               (shard_.index() == 0 && server_.is_listening_ && (server_.is_winding_down_ || has_caller()));
    }
    bool has_caller() const { return calling_.done && !is_crowded_; }

    std::optional<Duration> deadline() const {
        Duration due = protocol_->deadline().value_or(Duration::max());
        if (is_crowded_ || !lack_memory_.empty()) due = std::min(due, home_.now + retry_every);
        if (review_at_) due = std::min(due, *review_at_);
        if (drain_by_ && !is_drained_) due = std::min(due, *drain_by_);
        return due == Duration::max() ? std::nullopt : std::optional(due);
    }

    void take_turn() {
        home_.now = shard_.platform().steady_clock();
        if (shard_.index() == 0 && server_.is_listening_) listen();
        const bool is_stopping = !server_.is_listening_;  // No client is handed over after that.
        if (has_handed_) welcome();
        if (is_stopping) drain();
        is_crowded_ = server_.is_full_;
        if (is_crowded_ && !review_at_) review_at_ = home_.now;
        if (review_at_ && home_.now >= *review_at_) review();

        ended_.swap(home_.ended);
        for (Transfer* transfer : ended_) static_cast<Connection*>(transfer->owner)->note_end(*transfer);
        ended_.clear();
        protocol_->take_news();
        // Those that have waited go first.
        std::vector<Connection*> fresh = std::exchange(home_.due, std::move(spare_));
        if (protocol_->has_room()) wake(lack_room_);
        server_.memory_->waiting -= lack_memory_.size();
        wake(lack_memory_);
        home_.due.insert(home_.due.end(), fresh.begin(), fresh.end());
        fresh.clear();
        spare_ = std::move(fresh);

        std::size_t advanced = 0;
        for (; advanced < home_.due.size(); ++advanced) home_.due[advanced]->advance();
        protocol_->end_turn();
        for (; advanced < home_.due.size(); ++advanced) home_.due[advanced]->advance();
        for (Connection* connection : home_.due) finish_turn(*connection);
        home_.due.clear();
        server_.memory_->waiting += lack_memory_.size();

        if (is_stopping && connections_.empty() && !std::exchange(is_drained_, true)) {
            --server_.undrained_;
            server_.shards_[0].notify();
        }
    }

    void listen() {
        if (server_.is_winding_down_) {
            server_.accept_clients();  // They may have sent something already.
            shutdown(server_.socket_.get(), SHUT_RDWR);
            server_.is_full_ = false;
            server_.is_listening_ = false;
            return server_.shards_.notify_all();
        }
        if (!calling_.done) return;
        server_.accept_clients();
        if (server_.is_full_) return server_.shards_.notify_all();
        calling_.done = false;
        home_.reactor.submit(calling_);
    }

    void welcome() {
        const std::lock_guard lock(mutex_);
        for (runtime::Descriptor& socket : handed_) {
            auto connection = std::make_unique<Connection>(std::move(socket), home_, *protocol_);
            connections_.emplace(connection.get(), std::move(connection));
        }
        handed_.clear();
        has_handed_ = false;
    }

    void drain() {
        if (drain_by_ && home_.now < *drain_by_) return;
        for (const auto& [connection, owner] : connections_)
            drain_by_ ? connection->hurry() : connection->stop_reading();
        drain_by_ = home_.now + time_to_drain;
    }

    void review() {
        review_at_.reset();
        std::vector<Connection*> silent;
        for (const auto& [connection, owner] : connections_) {
            connection->review(server_.memory_->waiting != 0);
            if (connection->needs_review() || is_crowded_) review_at_ = home_.now + review_every;
            if (is_crowded_ && connection->silent_since() <= home_.now - least_silence) silent.push_back(connection);
        }
        std::ranges::sort(silent, {}, &Connection::silent_since);
        silent.resize(std::min(silent.size(), connections_.size() / 8 + 1));
        for (Connection* connection : silent) connection->break_off();
    }

    static void wake(absl::flat_hash_set<Connection*>& waiting) {
        if (waiting.empty()) return;
        for (Connection* connection : waiting) connection->make_due();
        waiting.clear();
    }

    void finish_turn(Connection& connection) {
        if (connection.lack() == Connection::Lack::room) lack_room_.erase(&connection);
        connection.start_transfers();
        if (connection.is_over()) {
            connections_.erase(&connection);
            --clients;
            return;
        }
        if (connection.lack() == Connection::Lack::room) lack_room_.insert(&connection);
        if (connection.lack() == Connection::Lack::memory) lack_memory_.insert(&connection);
        if (!review_at_ && connection.needs_review()) review_at_ = home_.now + review_every;
    }

    Server& server_;
    runtime::Shard& shard_;
    Protocol* protocol_ = nullptr;
    Connection::Home home_;
    absl::flat_hash_map<Connection*, std::unique_ptr<Connection>> connections_;
    absl::flat_hash_set<Connection*> lack_room_;
    absl::flat_hash_set<Connection*> lack_memory_;
    std::vector<Transfer*> ended_;
    std::vector<Connection*> spare_;
    Transfer calling_{.kind = Transfer::Kind::readable, .descriptor = server_.doorbell_.get(), .done = true};
    std::optional<Duration> review_at_;
    std::optional<Duration> drain_by_;
    bool is_crowded_ = false;
    bool is_drained_ = false;

    std::mutex mutex_;
    std::vector<runtime::Descriptor> handed_;
    std::atomic<bool> has_handed_ = false;
};

Server::Server(Address address, const runtime::Shards& shards, std::size_t input_bytes)
    : address_(std::move(address)),
      socket_(listen_at(address_)),
      doorbell_(epoll_create1(EPOLL_CLOEXEC), "make an epoll descriptor"),
      shards_(shards),
      most_connections_(connection_limit()),
      memory_(std::make_unique<InputMemory>(input_bytes)),
      undrained_(shards.size()) {
    epoll_event callers{.events = EPOLLIN};
    if (epoll_ctl(doorbell_.get(), EPOLL_CTL_ADD, socket_.get(), &callers) != 0)
        runtime::throw_system_error("listen at " + address_.text());
    for (unsigned shard = 0; shard < shards.size(); ++shard)
        stations_.push_back(std::make_unique<Station>(*this, shards[shard]));
}

Server::~Server() = default;

runtime::Task<> Server::serve(runtime::Shard& shard, Protocol& protocol) {
    return stations_[shard.index()]->serve(protocol);
}

void Server::wind_down() {
    is_winding_down_ = true;
    shards_[0].notify();
}

std::size_t Server::connections() const {
    std::size_t count = 0;
    for (const auto& station : stations_) count += station->clients;
    return count;
}

/// Those for whom there is no room wait in the kernel's queue.
void Server::accept_clients() {
    while (connections() < most_connections_) {
        const int client = accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC);
        if (client < 0 && is_fault_of_caller(errno)) continue;
        if (client < 0 && errno == EAGAIN) return void(is_full_ = false);
        if (client < 0) break;  // It fails for want of a descriptor even if nobody is calling.
        const auto load = [](const std::unique_ptr<Station>& station) { return station->clients.load(); };
        (*std::ranges::min_element(stations_, {}, load))->hand_over({client, "accept a client"});
    }
    pollfd callers{.fd = socket_.get(), .events = POLLIN};
    is_full_ = ::poll(&callers, 1, 0) > 0;
}

}  // namespace keyline::connector::net
