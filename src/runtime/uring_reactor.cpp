#include "runtime/descriptor.hpp"
#include "runtime/file_system.hpp"
#include "runtime/reactor.hpp"

#include <liburing.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <future>
#include <utility>
#include <vector>

namespace keyline::runtime {
namespace {

constexpr unsigned ring_entries = 256;
constexpr std::size_t most_bytes_per_transfer = 1 << 30;

class UringReactor final : public Reactor {
public:
    UringReactor() = default;
    UringReactor(const UringReactor&) = delete;
    UringReactor& operator=(const UringReactor&) = delete;
    ~UringReactor() override {
        if (open_) io_uring_queue_exit(&ring_);
    }

    /// With these flags a transfer that ends does not interrupt the shard, but waits for its next `poll`. They came
    /// with Linux 5.19, which has all else that is used here.
    bool open() {
        open_ = io_uring_queue_init(ring_entries, &ring_, IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG) == 0;
        return open_;
    }

    void submit(Transfer& transfer) override {
        // The ring would hand this to a thread of its own, and waiting for that to get a core takes longer than the
        // copy to the page cache does.
        if (transfer.kind == Transfer::Kind::write && transfer.offset != Transfer::stream)
            return transfer.end(real_file_system().transfer(transfer));
        transfer.slot = pending_.size();
        pending_.push_back({&transfer});
        start(transfer);
    }

    void poll() override {
        // What the kernel does not take now stays queued, and is offered again.
        if (io_uring_sq_ready(&ring_) != 0) io_uring_submit(&ring_);
        const bool has_unposted =
            (IO_URING_READ_ONCE(*ring_.sq.kflags) & (IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW)) != 0;
        if (!has_unposted && io_uring_cq_ready(&ring_) == 0) return;
        io_uring_cqe* completion = nullptr;
        while (io_uring_peek_cqe(&ring_, &completion) == 0) {
            void* const tag = io_uring_cqe_get_data(completion);
            const int result = completion->res;
            if (tag == &alarm_) is_alarm_set_ = (completion->flags & IORING_CQE_F_MORE) != 0;
            io_uring_cqe_seen(&ring_, completion);
            if (tag != nullptr && tag != &alarm_) complete(*static_cast<Transfer*>(tag), result);
        }
    }

    void sleep(std::optional<Duration> at_most) override {
        if (!std::exchange(is_alarm_set_, true)) {
            // Each write to it completes this once, so it is never read.
            io_uring_sqe* const entry = next_entry();
            io_uring_prep_poll_multishot(entry, alarm_.get(), POLLIN);
            io_uring_sqe_set_data(entry, &alarm_);
        }
        const std::int64_t micros = at_most.value_or(Duration{}).count();
        __kernel_timespec timeout{.tv_sec = micros / 1'000'000, .tv_nsec = micros % 1'000'000 * 1000};
        io_uring_cqe* completion = nullptr;
        io_uring_submit_and_wait_timeout(&ring_, &completion, 1, at_most ? &timeout : nullptr, nullptr);
    }

    std::optional<int> descriptor_if_busy() override {
        if (io_uring_sq_ready(&ring_) != 0) io_uring_submit(&ring_);
        return pending_.empty() ? std::nullopt : std::optional(ring_.ring_fd);
    }

    void wake() noexcept override { eventfd_write(alarm_.get(), 1); }

    void cancel(Transfer& transfer) noexcept override {
        if (std::exchange(pending_[transfer.slot].is_cancelled, true)) return;
        io_uring_sqe* const entry = next_entry();
        io_uring_prep_cancel(entry, &transfer, 0);
        io_uring_sqe_set_data(entry, nullptr);
    }

    void cancel_all() noexcept override {
        while (!pending_.empty()) {
            for (Pending& pending : pending_) {
                pending.is_cancelled = false;
                cancel(*pending.transfer);
            }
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

    void start(Transfer& transfer) {
        io_uring_sqe* const entry = next_entry();
        const int descriptor = transfer.descriptor;
        const auto size = static_cast<unsigned>(std::min(transfer.size, most_bytes_per_transfer));
        const auto offset = static_cast<std::uint64_t>(transfer.offset);
        if (transfer.only_waits() || pending_[transfer.slot].awaits_readiness) {
            io_uring_prep_poll_add(entry, descriptor, transfer.is_inward() ? POLLIN : POLLOUT);
        } else if (transfer.kind == Transfer::Kind::read) {
            io_uring_prep_read(entry, descriptor, transfer.data, size, offset);
        } else if (transfer.kind == Transfer::Kind::write) {
            io_uring_prep_write(entry, descriptor, transfer.data, size, offset);
        } else if (transfer.kind == Transfer::Kind::receive) {
            io_uring_prep_recv(entry, descriptor, transfer.data, size, 0);
        } else {
            io_uring_prep_send(entry, descriptor, transfer.data, size, MSG_NOSIGNAL);
        }
        io_uring_sqe_set_data(entry, &transfer);
    }

    void complete(Transfer& transfer, int result) {
        Pending& pending = pending_[transfer.slot];
        const bool became_ready = pending.awaits_readiness && result >= 0;
        pending.awaits_readiness = result == -EAGAIN;  // Whoever gave us the descriptor made it non-blocking.
        if (became_ready || pending.awaits_readiness || result == -EINTR) {
            if (!pending.is_cancelled) return start(transfer);
            result = -ECANCELED;
        }
        pending = pending_.back();
        pending.transfer->slot = transfer.slot;
        pending_.pop_back();
        transfer.end(transfer.only_waits() ? std::min(result, 0) : result);
    }

    io_uring ring_{};
    bool open_ = false;
    Descriptor alarm_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an event descriptor"};
    bool is_alarm_set_ = false;
    std::vector<Pending> pending_;
};

}  // namespace

std::unique_ptr<Reactor> make_uring_reactor() {
    auto reactor = std::make_unique<UringReactor>();
    // Some time after a ring is closed, the kernel interrupts a system call of the thread that opened it, if that
    // lives.
    const bool is_open = std::async(std::launch::async, &UringReactor::open, reactor.get()).get();
    return is_open ? std::move(reactor) : nullptr;
}

}  // namespace keyline::runtime
