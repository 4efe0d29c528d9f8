#pragma once

#include "connector/net/server.hpp"
#include "io/requests/spec.hpp"

namespace keyline::io::requests {

class Source;

/// One listener, which hands each POST to the source that has its path. It reads no request while any of them is full.
class Port {
public:
    /// Binds at once. Throws `Error`.
    Port(const Route& route, const runtime::Shards& shards);
    Port(const Port&) = delete;
    Port& operator=(const Port&) = delete;
    ~Port();

    /// Before the first `serve`.
    void add(Source& source) { sources_.push_back(&source); }
    /// For each shard, before they start.
    runtime::Task<> serve(runtime::Shard& shard);
    connector::net::Server& server() { return server_; }

private:
    class Front;

    connector::net::Guard guard_;
    std::vector<Source*> sources_;
    std::vector<std::unique_ptr<Front>> fronts_;
    connector::net::Server server_;
};

}  // namespace keyline::io::requests
