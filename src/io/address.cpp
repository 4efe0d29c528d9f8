// What an address stands for.
#include "connector/file_list.hpp"
#include "io/requests/spec.hpp"
#include "io/text/tcp.hpp"

#include <fmt/core.h>

namespace keyline::io {

std::string topic_of(const std::string& address) {
    constexpr std::string_view scheme = "kafka://";
    const std::size_t slash = address.find('/', scheme.size());
    return address.starts_with(scheme) && slash != std::string::npos ? address.substr(slash + 1) : std::string();
}

bool is_path(std::string_view address) {
    const std::size_t scheme_end = address.find("://");
    return address != connector::standard_stream && (scheme_end == std::string::npos || address.find('/') < scheme_end);
}

bool is_socket(std::string_view address) { return is_tcp(address) || requests::is_http(address); }

void check_address(const std::string& address) {
    if (address.empty()) throw Error("the address is empty; give a path, or `-` for a standard stream");
    if (connector::kafka::Topic::is_address(address)) {
        connector::kafka::Topic::at(address);
        return;
    }
    if (requests::is_http(address))
        throw Error("an http:// address is for a source to listen on; to answer its requests, use `reply`");
    if (is_tcp(address)) return void(tcp_address(address));
    if (is_path(address) || address == connector::standard_stream) return;
    throw Error(fmt::format(
        "there is no connector for {}:// addresses; give a path, an http://, tcp:// or kafka:// address, or `-` for "
        "a standard stream",
        address.substr(0, address.find("://"))));
}

}  // namespace keyline::io
