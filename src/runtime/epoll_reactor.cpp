#include "runtime/descriptor.hpp"
#include "runtime/file_system.hpp"
#include "runtime/reactor.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <climits>
#include <unordered_map>
#include <vector>

namespace keyline::runtime {
namespace {

/// Moves what can be moved without waiting, once the descriptor is ready.
std::int64_t move_bytes(const Transfer& transfer, bool is_file) {
    if (transfer.only_waits()) return 0;
    if (transfer.kind == Transfer::Kind::receive || transfer.kind == Transfer::Kind::send) {
        const ssize_t moved =
            transfer.is_inward() ? recv(transfer.descriptor, transfer.data, transfer.size, MSG_DONTWAIT)
                                 : send(transfer.descriptor, transfer.data, transfer.size, MSG_DONTWAIT | MSG_NOSIGNAL);
        return moved < 0 ? -errno : moved;
    }
    // The descriptor may be a blocking one that is not ours to change, and room is promised for this much only.
    Transfer part = transfer;
    if (!is_file && !transfer.is_inward()) part.size = std::min<std::size_t>(transfer.size, PIPE_BUF);
    return real_file_system().transfer(part);
}

class EpollReactor final : public Reactor {
public:
    EpollReactor() {
        if (!control(EPOLL_CTL_ADD, alarm_.get(), EPOLLIN | EPOLLET)) throw_system_error("watch an event descriptor");
    }

    void submit(Transfer& transfer) override {
        if (transfer.kind == Transfer::Kind::send) {
            if (const std::int64_t sent = move_bytes(transfer, false); sent != -EAGAIN) return transfer.end(sent);
        }
        if (transfer.offset == Transfer::stream) {
            Waiting& waiting = waiting_[transfer.descriptor];
            waiting.push_back(&transfer);
            const int change = waiting.size() == 1 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
            if (control(change, transfer.descriptor, events_of(waiting))) return;
            const int code = errno;
            forget(transfer);
            if (code != EPERM) return transfer.end(-code);
        }
        transfer.end(move_bytes(transfer, true));  // A file is always ready, and epoll refuses to watch one.
    }

    void poll() override {
        if (!waiting_.empty()) wait(Duration{});
    }

    void sleep(std::optional<Duration> at_most) override { wait(at_most); }

    std::optional<int> descriptor_if_busy() override {
        return waiting_.empty() ? std::nullopt : std::optional(epoll_.get());
    }

    void wake() noexcept override { eventfd_write(alarm_.get(), 1); }

    void cancel(Transfer& transfer) noexcept override {
        forget(transfer);
        transfer.end(-ECANCELED);
    }

    void cancel_all() noexcept override {
        while (!waiting_.empty()) cancel(*waiting_.begin()->second.back());
    }

private:
    /// The transfers of one descriptor.
    using Waiting = std::vector<Transfer*>;

    static std::uint32_t event_of(const Transfer& transfer) { return transfer.is_inward() ? EPOLLIN : EPOLLOUT; }

    static std::uint32_t events_of(const Waiting& waiting) {
        std::uint32_t events = 0;
        for (const Transfer* transfer : waiting) events |= event_of(*transfer);
        return events;
    }

    bool control(int change, int descriptor, std::uint32_t events) {
        epoll_event event{.events = events, .data = {.fd = descriptor}};
        return epoll_ctl(epoll_.get(), change, descriptor, &event) == 0;
    }

    void forget(Transfer& transfer) {
        Waiting& waiting = waiting_.at(transfer.descriptor);
        std::erase(waiting, &transfer);
        control(waiting.empty() ? EPOLL_CTL_DEL : EPOLL_CTL_MOD, transfer.descriptor, events_of(waiting));
        if (waiting.empty()) waiting_.erase(transfer.descriptor);
    }

    void wait(std::optional<Duration> at_most) {
        const std::int64_t millis = at_most ? std::chrono::ceil<std::chrono::milliseconds>(*at_most).count() : -1;
        std::array<epoll_event, 128> events;
        const int count = epoll_wait(epoll_.get(), events.data(), events.size(),
                                     static_cast<int>(std::min<std::int64_t>(millis, INT_MAX)));
        for (int i = 0; i < count; ++i) {
            if (events[i].data.fd != alarm_.get()) serve(events[i].data.fd, events[i].events);
        }
    }

    /// Serves one transfer, since that may use up what was ready.
    void serve(int descriptor, std::uint32_t events) {
        const Waiting& waiting = waiting_.at(descriptor);
        const auto found = std::ranges::find_if(
            waiting, [&](const Transfer* one) { return (events & (event_of(*one) | EPOLLERR | EPOLLHUP)) != 0; });
        if (found == waiting.end()) return;
        Transfer& transfer = **found;
        const std::int64_t moved = move_bytes(transfer, false);
        if (moved == -EAGAIN) return;
        forget(transfer);
        transfer.end(moved);
    }

    Descriptor epoll_{epoll_create1(EPOLL_CLOEXEC), "make an epoll descriptor"};
    Descriptor alarm_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an event descriptor"};
    std::unordered_map<int, Waiting> waiting_;
};

}  // namespace

std::unique_ptr<Reactor> make_epoll_reactor() { return std::make_unique<EpollReactor>(); }

}  // namespace keyline::runtime
