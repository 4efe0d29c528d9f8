#include "cli/status/routes.hpp"

#include "cli/status/texts.hpp"

#include <fmt/ranges.h>

#include <charconv>

namespace keyline::cli {
namespace {

namespace net = connector::net;

constexpr std::size_t most_row_requests = 4096;

/// No cache may keep an answer, and no other site may embed one or have it taken for something else.
constexpr std::string_view guarding_headers =
    "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\nCross-Origin-Resource-Policy: same-origin\r\n";

/// A `%` without two hexadecimal digits stands for itself.
std::string percent_decoded(std::string_view text) {
    std::string decoded;
    for (std::size_t at = 0; at < text.size(); ++at) {
        unsigned char byte = 0;
        const std::string_view digits = text.substr(at + 1, 2);
        const char* const end = digits.data() + digits.size();
        const bool is_escape =
            text[at] == '%' && digits.size() == 2 && std::from_chars(digits.data(), end, byte, 16).ptr == end;
        decoded += is_escape ? static_cast<char>(byte) : text[at];
        if (is_escape) at += 2;
    }
    return decoded;
}

std::vector<std::string> segments_of(std::string_view path) {
    std::vector<std::string> segments;
    for (std::size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
        end = path.find('/', begin);
        segments.push_back(percent_decoded(path.substr(begin, end - begin)));
    }
    return segments;
}

}  // namespace

StatusRoutes::StatusRoutes(const JobWatch& watch, const net::Guard& guard)
    : HttpProtocol(guard),
      watch_(watch),
      is_for_this_host_(guard.token.empty() && !guard.is_open),
      live_(watch.job().live_tables()) {
    for (job::LiveTable& table : live_.tables) table.name = watch.job().shown_name(table.name);
}

void StatusRoutes::handle(const net::Request& request, Exchange exchange) {
    // A site can make its own name stand for loopback. Its pages then send no foreign origin, but do send that name.
    const std::string_view host = request.header("host");
    if (is_for_this_host_ && !host.empty() && !net::names_loopback(host))
        return decline(exchange, 403, "ask for localhost or a loopback address, or give the listener a token");
    if (request.method() != "GET" && request.method() != "HEAD")
        return refuse(exchange, 405, "this only answers GET and HEAD", "Allow: GET, HEAD\r\n");
    route(request.path(), exchange);
}

void StatusRoutes::route(std::string_view path, Exchange exchange) {
    constexpr std::string_view tables = "/tables/";
    if (path == "/") {
        const std::string headers = status_page().policy + std::string(guarding_headers);
        respond(exchange, {.body = status_page().html, .content_type = "text/html; charset=utf-8", .headers = headers});
    } else if (path == "/metrics") {
        answer(exchange, 200, metrics_text(watch_.status()), "text/plain; version=0.0.4; charset=utf-8");
    } else if (path == "/health" || path == "/healthz") {
        const JobStatus status = watch_.status();
        answer(exchange, status.troubles.empty() ? 200 : 503, health_json(status));
    } else if (path == "/status") {
        answer(exchange, 200, status_json(watch_.status()));
    } else if (path == "/tables" || path == tables) {
        answer(exchange, 200, tables_json(live_));
    } else if (path.starts_with(tables)) {
        ask_for_row(path.substr(tables.size()), exchange);
    } else {
        decline(exchange, 404, "there is only /, /metrics, /health, /status, /tables and /tables/NAME/KEY");
    }
}

void StatusRoutes::ask_for_row(std::string_view name_and_key, Exchange exchange) {
    if (row_requests_.size() == most_row_requests) return decline(exchange, 503, "too many rows are being asked for");
    try {
        std::vector<std::string> key = segments_of(name_and_key);
        const job::LiveTable& table = live_.find(key.front());
        key.erase(key.begin());
        if (table.key_type.kind() == row::Kind::null && (key.empty() || key.front().empty())) key = {"null"};
        if (key.empty()) {
            throw job::NoRow(fmt::format("add a key, as in /tables/{}/KEY; its keys are {}", table.name,
                                         table.key_type.to_string()));
        }
        row_requests_.push_back({exchange, &table, std::move(key)});
    } catch (const job::NoRow& absence) {
        decline(exchange, 404, absence.what());
    }
}

runtime::Task<> StatusRoutes::read_rows(runtime::Shard& shard) {
    const auto is_asked = [this] { return !row_requests_.empty(); };
    while (true) {
        co_await shard.until(is_asked);
        const RowRequest request = std::move(row_requests_.front());
        row_requests_.pop_front();
        std::optional<std::string> row;
        const std::function<void()> read = [&] {
            const std::shared_ptr<const RunningJob> running = watch_.running();
            if (!running) throw Error("the job is starting");
            row = request.table->read(*running, request.key);
        };
        try {
            co_await shard.offload(read);
            if (!row) {
                throw job::NoRow(
                    fmt::format("`{}` has no row for the key `{}`", request.table->name, fmt::join(request.key, "/")));
            }
            answer(request.exchange, 200, *row + "\n");
        } catch (const job::NoRow& absence) {
            decline(request.exchange, 404, absence.what());
        } catch (const std::exception& failure) {
            decline(request.exchange, 503, watch_.job().conceal(failure.what()));
        }
    }
}

void StatusRoutes::answer(Exchange exchange, int status, std::string_view body, std::string_view type) {
    respond(exchange, {.status = status, .body = body, .content_type = type, .headers = guarding_headers});
}

void StatusRoutes::decline(Exchange exchange, int status, std::string_view reason) {
    refuse(exchange, status, reason, guarding_headers);
}

}  // namespace keyline::cli
