#pragma once

#include "format/message.hpp"
#include "runtime/shard.hpp"

#include <keyline/running.hpp>

#include <mutex>

namespace keyline::io {

/// Fetches what one source's messages need from a registry, without holding up a shard.
class SchemaFetcher {
public:
    /// Tries again for as long as there is an outage. Throws `Error` if the registry refuses.
    runtime::Task<> fetch(runtime::Shard& shard, const format::Wants& wants);
    /// Any thread may call it.
    void report(Summary& summary) const;

private:
    bool attempt(const std::function<void()>& want);

    mutable std::mutex mutex_;
    std::optional<Wait> outage_;
};

}  // namespace keyline::io
