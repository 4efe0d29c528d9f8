#include "connector/net/address.hpp"
#include "runtime/task_pool.hpp"

#include <keyline/await.hpp>
#include <keyline/socket.hpp>

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>

namespace keyline {
namespace {

using connector::net::Address;
using Found = std::shared_ptr<addrinfo>;

constexpr std::size_t line_block_bytes = 4096;

Task<> until_ready(runtime::Transfer::Kind kind, int descriptor) {
    detail::Waiter waiter;
    waiter.wake_when(kind, descriptor);
    co_await waiter.suspension();
    if (waiter.result() == -ENOTSUP) throw Error("a simulator has no sockets; give the job a stand-in for the call");
    if (waiter.result() < 0) runtime::throw_system_error("wait for a socket", static_cast<int>(-waiter.result()));
}

/// Looking a name up may block, so another thread does it.
Task<Found> find_host(const Address& address) {
    in6_addr number{};
    if (inet_pton(AF_INET, address.host.c_str(), &number) == 1 ||
        inet_pton(AF_INET6, address.host.c_str(), &number) == 1)
        co_return connector::net::look_up(address);
    Completion<Found> found;
    const std::function<void()> find = [address, callback = found.callback()] {
        try {
            callback(connector::net::look_up(address));
        } catch (...) {
            callback.fail(std::current_exception());
        }
    };
    runtime::TaskPool::current().shard().platform().offload(find, runtime::Work::light);
    Found result = co_await found;
    co_return result;
}

}  // namespace

Task<> readable(int descriptor) { return until_ready(runtime::Transfer::Kind::readable, descriptor); }
Task<> writable(int descriptor) { return until_ready(runtime::Transfer::Kind::writable, descriptor); }

Socket& Socket::operator=(Socket&& other) noexcept {
    Socket taken = std::move(other);
    std::swap(descriptor_, taken.descriptor_);
    std::swap(ahead_, taken.ahead_);
    return *this;
}

Socket::~Socket() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

// The kernel is only ever asked to say when a socket is ready, so that a task can be destroyed at any moment.
Task<std::size_t> Socket::receive(std::span<char> room) const {
    while (true) {
        const ssize_t size = recv(descriptor_, room.data(), room.size(), MSG_DONTWAIT);
        if (size >= 0) co_return static_cast<std::size_t>(size);
        if (errno != EAGAIN && errno != EINTR) runtime::throw_system_error("read from a socket");
        co_await readable(descriptor_);
    }
}

Task<std::size_t> Socket::read(std::span<char> room) {
    std::size_t size = ahead_.bytes.copy(room.data(), room.size(), ahead_.begin);
    ahead_.begin += size;
    if (size == 0 && !room.empty()) size = co_await receive(room);
    co_return size;
}

Task<std::optional<std::string>> Socket::read_line(std::size_t most_bytes) {
    std::string& bytes = ahead_.bytes;
    std::size_t end = bytes.find('\n', ahead_.begin);
    while (end == std::string::npos && bytes.size() - ahead_.begin <= most_bytes) {
        bytes.erase(0, std::exchange(ahead_.begin, 0));
        std::array<char, line_block_bytes> block;
        const std::span<char> room(block);
        const std::size_t size = co_await receive(room);
        if (size == 0 && bytes.empty()) co_return std::nullopt;
        const std::size_t searched = bytes.size();
        bytes += size == 0 ? std::string_view("\n") : std::string_view(block.data(), size);
        end = bytes.find('\n', searched);
    }
    if (end == std::string::npos || end - ahead_.begin > most_bytes)
        throw Error("a line from a socket is longer than " + std::to_string(most_bytes) + " bytes");
    std::string line = bytes.substr(ahead_.begin, end - ahead_.begin);
    ahead_.begin = end + 1;
    if (line.ends_with('\r')) line.pop_back();
    co_return line;
}

Task<> Socket::write(std::string bytes) {
    for (std::string_view left = bytes; !left.empty();) {
        const ssize_t size = send(descriptor_, left.data(), left.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (size >= 0) {
            left.remove_prefix(size);
            continue;
        }
        if (errno != EAGAIN && errno != EINTR) runtime::throw_system_error("write to a socket");
        co_await writable(descriptor_);
    }
}

Task<Socket> connect(std::string host, std::uint16_t port) {
    const Address address{std::move(host), port};
    const Found found = co_await find_host(address);
    int code = 0;
    for (const addrinfo* one = found.get(); one != nullptr; one = one->ai_next) {
        Socket connection(socket(one->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
        const int descriptor = connection.descriptor();
        code = descriptor < 0 ? errno : connector::net::start_connecting(descriptor, *one);
        if (code != 0) continue;
        co_await writable(descriptor);
        code = connector::net::finish_connecting(descriptor);
        if (code == 0) co_return connection;
    }
    runtime::throw_system_error("connect to " + address.text(), code);
}

}  // namespace keyline
