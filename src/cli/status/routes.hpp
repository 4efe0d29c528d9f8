#pragma once

#include "cli/status/watch.hpp"
#include "connector/net/http_server.hpp"
#include "job/views/live_tables.hpp"

#include <deque>

namespace keyline::cli {

/// Answers the requests of the status server, on its one shard.
class StatusRoutes final : public connector::net::HttpProtocol {
public:
    StatusRoutes(const JobWatch& watch, const connector::net::Guard& guard);

    void handle(const connector::net::Request& request, connector::net::Exchange exchange) override;
    bool needs_token(const connector::net::Request& request) const override { return request.path() != "/"; }

    /// Reads the rows that have been asked for, one after another, and never ends. Several may run.
    runtime::Task<> read_rows(runtime::Shard& shard);

private:
    using Exchange = connector::net::Exchange;

    struct RowRequest {
        Exchange exchange;
        const job::LiveTable* table;
        std::vector<std::string> key;
    };

    void route(std::string_view path, Exchange exchange);
    void ask_for_row(std::string_view name_and_key, Exchange exchange);
    void answer(Exchange exchange, int status, std::string_view body, std::string_view type = "application/json");
    void decline(Exchange exchange, int status, std::string_view reason);

    const JobWatch& watch_;
    const bool is_for_this_host_;
    job::LiveTables live_;
    std::deque<RowRequest> row_requests_;
};

}  // namespace keyline::cli
