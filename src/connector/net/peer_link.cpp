#include "connector/net/peer_link.hpp"

#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>

namespace keyline::connector::net {

std::uint64_t PeerLink::unacknowledged() const {
    int bytes = 0;
    if (ioctl(socket.get(), SIOCOUTQ, &bytes) != 0) runtime::throw_system_error("inspect a connection");
    return static_cast<std::uint64_t>(bytes);
}

int PeerLink::take_error() const {
    int code = 0;
    socklen_t size = sizeof code;
    return getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &code, &size) == 0 ? code : errno;
}

/// Linux lets the buffer of a fast reader grow to 6 MiB, or in later releases to 32 MiB. It grows in leaps, and a
/// window shows only the part that is free.
std::uint64_t PeerLink::most_unread() {
    tcp_info info{};
    socklen_t size = sizeof info;
    getsockopt(socket.get(), IPPROTO_TCP, TCP_INFO, &info, &size);
    widest_window = std::max<std::uint64_t>(widest_window, info.tcpi_snd_wnd);
    return (8 << 20) + widest_window * 3 / 2;
}

}  // namespace keyline::connector::net
