#include "io/registry/schema_fetcher.hpp"

namespace keyline::io {

constexpr std::chrono::milliseconds retry_after{500};

runtime::Task<> SchemaFetcher::fetch(runtime::Shard& shard, const format::Wants& wants) {
    const auto never = [] { return false; };
    for (auto want = wants.begin(); want != wants.end();) {
        bool is_done = false;
        const std::function<void()> work = [&] { is_done = attempt(want->second); };
        co_await shard.offload(work);
        if (is_done) {
            ++want;
        } else {
            co_await shard.until(never, shard.platform().steady_clock() + retry_after);
        }
    }
}

bool SchemaFetcher::attempt(const std::function<void()>& want) {
    std::optional<Wait> outage;
    try {
        want();
    } catch (const Outage& error) {
        outage = {"a schema", error.what()};
    }
    const std::lock_guard lock(mutex_);
    outage_ = outage;
    return !outage;
}

void SchemaFetcher::report(Summary& summary) const {
    const std::lock_guard lock(mutex_);
    if (outage_) summary.waits.push_back(*outage_);
}

}  // namespace keyline::io
