#include "connector/net/connection.hpp"

#include "connector/net/address.hpp"
#include "format/format.hpp"

#include <netdb.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

namespace keyline::connector::net {
namespace {

using runtime::Transfer;

/// A client that sends fast gets this much to read into, while memory allows.
constexpr std::size_t ample_input_bytes = 128 << 10;
/// A client that does not take its output is not read from.
constexpr std::size_t most_unsent_bytes = 32 << 10;
/// While others wait for memory, one that holds some has to receive this much in this time.
constexpr std::size_t least_progress_bytes = 256 << 10;
constexpr std::chrono::seconds patience(2);
constexpr std::chrono::seconds patience_with_readers(30);

}  // namespace

bool InputMemory::take(std::size_t bytes, const void* connection) {
    const void* favoured = nullptr;
    if (used_.fetch_add(bytes) + bytes <= most_) return true;
    if (connection != nullptr && (favoured_.compare_exchange_strong(favoured, connection) || favoured == connection))
        return true;
    used_ -= bytes;
    return false;
}

void InputMemory::give_back(std::size_t bytes, const void* connection, bool ends_favour) {
    used_ -= bytes;
    if (ends_favour) favoured_.compare_exchange_strong(connection, nullptr);
}

Connection::Connection(runtime::Descriptor socket, Home& home, Protocol& protocol)
    : socket_(std::move(socket)),
      home_(home),
      input_(own_input_bytes),
      receiving_{.kind = Transfer::Kind::receive, .descriptor = socket_.get(), .ended = &home.ended, .owner = this},
      sending_(receiving_),
      active_at_(home.now),
      mark_(home.now),
      session_(protocol.open(*this)) {
    sending_.kind = Transfer::Kind::send;
    receiving_.done = sending_.done = true;
    make_due();
}

std::string Connection::peer() const {
    sockaddr_storage address{};
    socklen_t size = sizeof address;
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    auto* const any = reinterpret_cast<sockaddr*>(&address);
    if (getpeername(socket_.get(), any, &size) != 0 || getnameinfo(any, size, host.data(), host.size(), port.data(),
                                                                   port.size(), NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return "a client";
    return Address{host.data(), static_cast<std::uint16_t>(std::stoi(port.data()))}.text();
}

void Connection::note_end(Transfer& transfer) {
    active_at_ = home_.now;
    const auto moved = static_cast<std::size_t>(std::max<std::int64_t>(transfer.result, 0));
    if (&transfer == &sending_) {
        is_sending_ = false;
        sent_to_ += moved;
        if (transfer.result < 0) return break_off();
        if (sent_to_ != sent_.size() || !output_.empty() || wish_ != Session::Wish::input || is_held_) make_due();
        return;
    }
    make_due();
    is_receiving_ = false;
    if (transfer.result == -ECANCELED) return;
    end_ += moved;
    was_filled_ = moved == transfer.size;
    since_mark_ += moved;
    if (!is_closing_ && since_mark_ >= least_progress_bytes) set_mark();
    most_to_come_ -= std::min(most_to_come_, moved);
    if (moved == 0 || most_to_come_ == 0)
        state_ = transfer.result < 0 || is_stopping_ || is_broken_ ? Input::cut : Input::ended;
}

void Connection::advance() {
    if (is_broken_ && !is_receiving_) state_ = Input::cut;
    is_held_ = !is_broken_ && output_.size() + sent_.size() - sent_to_ > most_unsent_bytes;
    if (is_closing_) begin_ = end_;
    if (is_closing_ || is_held_) return;
    wish_ = session_->advance();
    const bool is_cut_off = is_broken_ && state_ == Input::cut && wish_ == Session::Wish::output;
    if (wish_ == Session::Wish::input ? state_ == Input::open : wish_ != Session::Wish::close && !is_cut_off) return;
    wish_ = Session::Wish::close;
    is_closing_ = true;
    session_ = nullptr;
    begin_ = end_;
    set_mark();
}

void Connection::start_transfers() {
    is_due_ = false;
    if (!is_sending_ && sent_to_ == sent_.size()) {
        std::swap(sent_, output_);
        sent_to_ = 0;
        output_.capacity() > most_unsent_bytes ? void(output_ = {}) : output_.clear();
    }
    if (is_broken_) output_.clear();
    if (!is_broken_ && !is_sending_ && sent_to_ != sent_.size()) {
        is_sending_ = true;
        start(sending_, sent_.data() + sent_to_, sent_.size() - sent_to_);
    }
    // Closing with input unread would reset the connection, and the client might lose what was sent.
    if (is_closing_ && !is_sending_ && !std::exchange(has_said_goodbye_, true)) {
        shutdown(socket_.get(), SHUT_WR);
        set_mark();
    }

    lack_ = wish_ == Session::Wish::room && !is_held_ ? Lack::room : Lack::nothing;
    const bool wants_input = is_closing_ || (wish_ == Session::Wish::input && !is_held_);
    if (is_receiving_ || is_broken_ || state_ != Input::open || !wants_input) return;
    if (!prepare_input()) {
        lack_ = Lack::memory;
        return set_mark();
    }
    is_receiving_ = true;
    start(receiving_, input_.data() + end_, input_.capacity() - format::padding - end_);
}

/// False if there is no room for more, and no memory to make some.
bool Connection::prepare_input() {
    const std::size_t kept = end_ - begin_;
    const std::size_t capacity = input_.capacity();
    if (kept + format::padding == capacity)
        return resize_input(capacity + std::min<std::size_t>(capacity, 16 << 20), true);
    const bool is_fast = std::exchange(was_filled_, false) && !is_closing_ && home_.memory.waiting == 0;
    if (is_fast && capacity < ample_input_bytes && resize_input(capacity * 2, false)) return true;
    const bool is_too_large = capacity > (is_fast && !home_.memory.is_favoured(this) ? ample_input_bytes : 0);
    if (is_too_large && capacity > own_input_bytes && kept < capacity / 4)
        return resize_input(std::max(std::bit_ceil(kept + format::padding + 1), own_input_bytes), false);
    if (kept == 0 || capacity - format::padding - end_ < begin_) {
        std::memmove(input_.data(), input_.data() + std::exchange(begin_, 0), kept);
        end_ = kept;
    }
    return true;
}

bool Connection::resize_input(std::size_t bytes, bool is_needed) {
    const std::size_t before = input_.capacity();
    if (bytes > before && !home_.memory.take(bytes - before, is_needed ? this : nullptr)) return false;
    if (bytes < before) home_.memory.give_back(before - bytes, this, bytes <= ample_input_bytes);
    if (before == own_input_bytes) set_mark();
    Buffer resized(bytes);
    std::memcpy(resized.data(), input_.data() + begin_, end_ - begin_);
    input_ = std::move(resized);
    end_ -= std::exchange(begin_, 0);
    return true;
}

void Connection::start(Transfer& transfer, char* data, std::size_t size) {
    transfer.data = data;
    transfer.size = size;
    transfer.done = false;
    home_.reactor.submit(transfer);
}

void Connection::stop_reading() {
    is_stopping_ = true;
    shutdown(socket_.get(), SHUT_RD);
}

/// Linux goes on taking what a client sends after `SHUT_RD`, so a fast one would never be caught up with.
void Connection::hurry() {
    int arrived = 0;
    if (is_closing_ || is_held_ || wish_ == Session::Wish::output || ioctl(socket_.get(), FIONREAD, &arrived) != 0)
        return break_off();
    most_to_come_ = std::min(most_to_come_, arrived + (is_receiving_ ? receiving_.size : 0));
}

void Connection::break_off() {
    is_broken_ = true;
    for (Transfer* transfer : {&receiving_, &sending_}) {
        if (!transfer->done) home_.reactor.cancel(*transfer);
    }
    make_due();
}

void Connection::review(bool is_memory_short) {
    if (is_broken_ || home_.now - mark_ < patience) return;
    const bool holds_memory = input_.capacity() > own_input_bytes;
    if (is_closing_) {
        if (has_said_goodbye_ || home_.now - active_at_ > patience_with_readers) break_off();
    } else if (holds_memory && is_receiving_ && end_ - begin_ < own_input_bytes) {
        if (!receiving_.done) home_.reactor.cancel(receiving_);  // It goes on with less.
    } else if (holds_memory && is_memory_short && (is_receiving_ || is_held_)) {
        break_off();
    }
}

}  // namespace keyline::connector::net
