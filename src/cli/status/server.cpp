#include "cli/status/server.hpp"

#include "cli/report.hpp"
#include "cli/status/routes.hpp"
#include "connector/net/server.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>

namespace keyline::cli {
namespace {

using connector::net::Address;
using connector::net::Guard;

constexpr const char* token_variable = "KEYLINE_LISTEN_TOKEN";
constexpr int row_readers = 4;
constexpr std::size_t request_bytes = 1 << 20;
/// Most jobs start sooner, and their first clients are better served a moment later than told that they are starting.
constexpr std::chrono::seconds longest_hush(1);

std::string read_token(const Arguments& arguments) {
    const char* const set = std::getenv(token_variable);
    std::string token = set != nullptr ? set : "";
    std::string origin = token_variable;
    if (arguments.has("--listen-token-file")) {
        origin = arguments.text("--listen-token-file");
        std::ifstream file(origin);
        if (!std::getline(file, token))
            throw Error(fmt::format("--listen-token-file: cannot read a line of {}", origin));
    } else if (set == nullptr) {
        return "";
    }
    absl::StripAsciiWhitespace(&token);
    if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph))
        throw Error(origin + ": a token is one or more ASCII letters, digits and signs, with no space");
    return token;
}

Guard read_guard(const Arguments& arguments, const Address& address) {
    Guard guard{.token = read_token(arguments), .is_open = arguments.has("--listen-open")};
    if (guard.is_open && !guard.token.empty())
        throw Error(
            fmt::format("--listen-open: the listener also has a token\n  help: remove the one or the other; "
                        "a token comes from --listen-token-file or {}",
                        token_variable));
    if (guard.suffices_for(address)) return guard;
    throw Error(fmt::format(
        "--listen: {} is not loopback, so anyone who reaches it could read the job's tables\n  help: set a token in {} "
        "or with --listen-token-file FILE, or add --listen-open if that is what you want",
        address.text(), token_variable));
}

Address read_listen_address(const Arguments& arguments) {
    try {
        return Address::parse(arguments.text("--listen"));
    } catch (const Error& error) {
        throw Error(fmt::format("--listen: {}", error.what()));
    }
}

}  // namespace

struct StatusServer::Parts {
    Parts(const Address& address, const Guard& guard, const JobWatch& watch)
        : watch(watch), routes(watch, guard), server(address, shards, request_bytes) {}

    void serve() {
        sigset_t signals;
        sigemptyset(&signals);
        for (const int number : {SIGINT, SIGTERM}) sigaddset(&signals, number);
        pthread_sigmask(SIG_BLOCK, &signals, nullptr);
        pthread_setname_np(pthread_self(), "keyline-status");
        const runtime::Duration due = platform->steady_clock() + longest_hush;
        while (!is_ending && !watch.running() && platform->steady_clock() < due)
            std::this_thread::sleep_for(std::chrono::milliseconds(2));

        runtime::Shard& shard = shards[0];
        shard.spawn(server.serve(shard, routes));
        for (int reader = 0; reader < row_readers; ++reader) shard.spawn(routes.read_rows(shard));
        try {
            shard.run(is_ending, {});
        } catch (const std::exception& failure) {
            report_warning(fmt::format("the status server has stopped, and the job goes on: {}", failure.what()));
        }
        shard.cancel_transfers();
        platform->end_offloads();
        shard.destroy_coroutines();
    }

    const JobWatch& watch;
    const std::unique_ptr<runtime::Platform> platform = runtime::make_real_platform();
    runtime::Shards shards{1, *platform};
    StatusRoutes routes;
    connector::net::Server server;
    std::atomic<bool> is_ending = false;
    std::jthread thread;
};

StatusServer::StatusServer(const Arguments& arguments, const JobWatch& watch) {
    const Address address = read_listen_address(arguments);
    parts_ = std::make_unique<Parts>(address, read_guard(arguments, address), watch);
    if (address.port == 0 || !arguments.has("--quiet"))
        fmt::print(stderr, "status at http://{}/\n", parts_->server.address().text());
    parts_->thread = std::jthread(&Parts::serve, parts_.get());
}

StatusServer::~StatusServer() {
    parts_->is_ending = true;
    parts_->shards.notify_all();
}

}  // namespace keyline::cli
