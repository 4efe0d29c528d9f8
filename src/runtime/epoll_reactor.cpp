#include "runtime/descriptor.hpp"
#include "runtime/file_system.hpp"
#include "runtime/reactor.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <vector>

namespace keyline::runtime {
namespace {

class EpollReactor final : public Reactor {
public:
    EpollReactor() {
        if (!watch(alarm_.get(), EPOLLIN, nullptr)) throw_system_error("watch an event descriptor");
    }

    void submit(Transfer& transfer) override {
        const std::uint32_t events = transfer.kind == Transfer::Kind::read ? EPOLLIN : EPOLLOUT;
        if (transfer.offset == Transfer::stream && watch(transfer.descriptor, events, &transfer)) {
            return waiting_.push_back(&transfer);
        }
        perform(transfer, transfer.size);  // A file is always ready, and epoll refuses to watch one.
    }

    void poll() override {
        if (!waiting_.empty()) wait(0);
    }

    void sleep(std::optional<Duration> at_most) override {
        if (!at_most) return wait(-1);
        const std::int64_t millis = std::chrono::ceil<std::chrono::milliseconds>(*at_most).count();
        wait(static_cast<int>(std::min<std::int64_t>(millis, INT_MAX)));
    }

    void wake() noexcept override { eventfd_write(alarm_.get(), 1); }

    void cancel(Transfer& transfer) noexcept override {
        forget(transfer);
        transfer.result = -ECANCELED;
        transfer.done = true;
    }

    void cancel_all() noexcept override {
        while (!waiting_.empty()) cancel(*waiting_.back());
    }

private:
    bool watch(int descriptor, std::uint32_t events, Transfer* transfer) {
        epoll_event event{.events = events, .data = {.ptr = transfer}};
        return epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event) == 0;
    }

    void forget(Transfer& transfer) {
        epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, transfer.descriptor, nullptr);
        std::erase(waiting_, &transfer);
    }

    void wait(int millis) {
        std::array<epoll_event, 16> events{};
        const int count = epoll_wait(epoll_.get(), events.data(), events.size(), millis);
        for (int i = 0; i < count; ++i) {
            auto* const transfer = static_cast<Transfer*>(events[i].data.ptr);
            if (transfer == nullptr) {
                eventfd_t wakes = 0;
                eventfd_read(alarm_.get(), &wakes);
                continue;
            }
            // The descriptor may be a blocking one that is not ours to change, and room is promised for this much only.
            perform(*transfer, transfer->kind == Transfer::Kind::write ? PIPE_BUF : transfer->size);
            transfer->done = transfer->result != -EAGAIN;
            if (transfer->done) forget(*transfer);
        }
    }

    static void perform(Transfer& transfer, std::size_t most) {
        Transfer part = transfer;
        part.size = std::min(transfer.size, most);
        transfer.result = real_file_system().transfer(part);
        transfer.done = true;
    }

    Descriptor epoll_{epoll_create1(EPOLL_CLOEXEC), "make an epoll descriptor"};
    Descriptor alarm_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an event descriptor"};
    std::vector<Transfer*> waiting_;
};

}  // namespace

std::unique_ptr<Reactor> make_epoll_reactor() { return std::make_unique<EpollReactor>(); }

}  // namespace keyline::runtime
