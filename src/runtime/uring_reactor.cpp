#include "runtime/descriptor.hpp"
#include "runtime/reactor.hpp"

#include <liburing.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <vector>

namespace keyline::runtime {
namespace {

constexpr unsigned ring_entries = 64;
constexpr std::size_t most_bytes_per_transfer = 1 << 30;

class UringReactor final : public Reactor {
public:
    UringReactor() = default;
    UringReactor(const UringReactor&) = delete;
    UringReactor& operator=(const UringReactor&) = delete;
    ~UringReactor() override {
        if (open_) io_uring_queue_exit(&ring_);
    }

    bool open() {
        open_ = io_uring_queue_init(ring_entries, &ring_, 0) == 0;
        // Waiting with a timeout needs no entry of its own from Linux 5.11, which has all else that is used here.
        return open_ && (ring_.features & IORING_FEAT_EXT_ARG) != 0;
    }

    void submit(Transfer& transfer) override {
        pending_.push_back({&transfer});
        start(transfer);
    }

    void poll() override {
        io_uring_cqe* completion = nullptr;
        while (io_uring_peek_cqe(&ring_, &completion) == 0) {
            void* const tag = io_uring_cqe_get_data(completion);
            const int result = completion->res;
            io_uring_cqe_seen(&ring_, completion);
            if (tag == &alarm_) {
                eventfd_t count = 0;
                eventfd_read(alarm_.get(), &count);
                alarm_set_ = false;
            } else if (tag != nullptr) {
                complete(*static_cast<Transfer*>(tag), result);
            }
        }
        if (io_uring_sq_ready(&ring_) != 0) io_uring_submit(&ring_);
    }

    void sleep(std::optional<Duration> at_most) override {
        if (!std::exchange(alarm_set_, true)) watch(alarm_.get(), POLLIN, &alarm_);
        const std::int64_t micros = at_most.value_or(Duration{}).count();
        __kernel_timespec timeout{.tv_sec = micros / 1'000'000, .tv_nsec = micros % 1'000'000 * 1000};
        io_uring_cqe* completion = nullptr;
        io_uring_submit_and_wait_timeout(&ring_, &completion, 1, at_most ? &timeout : nullptr, nullptr);
    }

    void wake() noexcept override { eventfd_write(alarm_.get(), 1); }

    void cancel(Transfer& transfer) noexcept override {
        std::ranges::find(pending_, &transfer, &Pending::transfer)->is_cancelled = true;
        io_uring_sqe* const entry = next_entry();
        io_uring_prep_cancel(entry, &transfer, 0);
        io_uring_sqe_set_data(entry, nullptr);
        io_uring_submit(&ring_);
    }

    void cancel_all() noexcept override {
        while (!pending_.empty()) {
            for (const Pending& pending : pending_) cancel(*pending.transfer);
            sleep(std::chrono::milliseconds(10));
            poll();
        }
    }

private:
    struct Pending {
        Transfer* transfer;
        bool awaits_readiness = false;
        bool is_cancelled = false;
    };

    io_uring_sqe* next_entry() {
        while (io_uring_sq_space_left(&ring_) == 0) io_uring_submit(&ring_);
        return io_uring_get_sqe(&ring_);
    }

    void watch(int descriptor, unsigned events, void* tag) {
        io_uring_sqe* const entry = next_entry();
        io_uring_prep_poll_add(entry, descriptor, events);
        io_uring_sqe_set_data(entry, tag);
    }

    void start(Transfer& transfer) {
        io_uring_sqe* const entry = next_entry();
        const auto size = static_cast<unsigned>(std::min(transfer.size, most_bytes_per_transfer));
        const auto offset = static_cast<std::uint64_t>(transfer.offset);
        if (transfer.kind == Transfer::Kind::read) {
            io_uring_prep_read(entry, transfer.descriptor, transfer.data, size, offset);
        } else {
            io_uring_prep_write(entry, transfer.descriptor, transfer.data, size, offset);
        }
        io_uring_sqe_set_data(entry, &transfer);
        io_uring_submit(&ring_);  // What the kernel does not take now stays queued, and `poll` offers it again.
    }

    void complete(Transfer& transfer, int result) {
        const auto pending = std::ranges::find(pending_, &transfer, &Pending::transfer);
        const bool became_ready = std::exchange(pending->awaits_readiness, false) && result >= 0;
        const bool goes_on = became_ready || result == -EINTR;
        if (pending->is_cancelled) {
            if (goes_on || result == -EAGAIN) result = -ECANCELED;
        } else if (goes_on) {
            return start(transfer);
        } else if (result == -EAGAIN) {  // Whoever gave us the descriptor made it non-blocking.
            pending->awaits_readiness = true;
            return watch(transfer.descriptor, transfer.kind == Transfer::Kind::read ? POLLIN : POLLOUT, &transfer);
        }
        pending_.erase(pending);
        transfer.result = result;
        transfer.done = true;
    }

    io_uring ring_{};
    bool open_ = false;
    Descriptor alarm_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an event descriptor"};
    bool alarm_set_ = false;
    std::vector<Pending> pending_;
};

}  // namespace

std::unique_ptr<Reactor> make_uring_reactor() {
    auto reactor = std::make_unique<UringReactor>();
    if (!reactor->open()) return nullptr;
    return reactor;
}

}  // namespace keyline::runtime
