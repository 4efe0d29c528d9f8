#include "dataflow/reading/state_reader.hpp"

#include "dataflow/keyed/timed_cell.hpp"
#include "dataflow/reading/table_scan.hpp"
#include "dataflow/windows/combiner.hpp"

#include <algorithm>
#include <thread>

namespace keyline::dataflow {
namespace {

constexpr std::chrono::milliseconds longest_pause_in_asking(200);

Task<> at_once(const std::function<void()>& work) {
    work();
    co_return;
}

Task<> peek_into(const state::HotTable& table, const Keys& key, std::optional<std::string>& entry) {
    entry = co_await table.peek(key);
}

}  // namespace

void StateReader::add(NodeId node, Operator& step, const std::shared_ptr<void>& shared) {
    auto* const inspectable = dynamic_cast<Inspectable*>(&step);
    if (inspectable == nullptr) return;
    steps_[node].on_shards.push_back(inspectable);
    steps_[node].shared = &shared;
}

void StateReader::close() {
    for (Inquiries& inquiries : inquiries_) inquiries.close();
}

std::optional<std::string> StateReader::get(NodeId node, std::string_view key) {
    const std::pair<Keys, unsigned> place = locate(node, key);
    const state::HotTable& table = *steps_.at(node).on_shards[place.second]->table();
    std::optional<std::string> entry;
    consult(
        place.second, [&] { return peek_into(table, place.first, entry); },
        [&] { entry = table.peek_now(place.first); });
    return entry ? std::optional<std::string>(own_state(node, *entry)) : std::nullopt;
}

bool StateReader::scan(NodeId node, const detail::VisitEntry& visit) {
    const auto visit_entry = [&](std::string_view key, std::string_view entry) {
        return visit(key, own_state(node, entry));
    };
    for (unsigned shard = 0; shard < shards_.size(); ++shard) {
        const auto have_done = [&](const std::function<void()>& work, Venue venue) {
            consult(shard, [&] { return venue == Venue::aside ? shards_[shard].offload(work) : at_once(work); }, work);
        };
        if (!scan_groups(*steps_.at(node).on_shards[shard]->table(), state::first_group_of(shard, shards_.size()),
                         state::first_group_of(shard + 1, shards_.size()), have_done, visit_entry))
            return false;
    }
    return true;
}

void StateReader::inspect(NodeId node, std::string_view key, VisitState visit, runtime::Duration patience) {
    const runtime::Duration deadline = now() + patience;
    const auto give_up = [this] { throw Error(is_over_ ? "the job has stopped" : "the job did not answer in time"); };
    auto [keys, shard] = locate(node, key);
    Inspectable* const step = steps_.at(node).on_shards[shard];
    if (step->table() == nullptr && !brings_up_to_date(node, deadline)) give_up();
    std::future<void> asked =
        inquiries_[shard].ask(std::bind_front(&Inspectable::inspect, step, std::move(keys), std::move(visit)), give_up);
    shards_[shard].notify();
    if (asked.wait_for(deadline - now()) != std::future_status::ready) give_up();
    asked.get();
}

std::pair<Keys, unsigned> StateReader::locate(NodeId node, std::string_view key) const {
    Keys keys(steps_.at(node).on_shards.front()->has_word_keys());
    keys.add(key);
    const unsigned shard = state::owner_of(state::group_of_bytes(key, keys.are_words()), shards_.size());
    return {std::move(keys), shard};
}

void StateReader::consult(unsigned shard, Inquiries::Errand errand, std::function<void()> instead) {
    std::future<void> asked = inquiries_[shard].ask(std::move(errand), std::move(instead));
    shards_[shard].notify();
    while (step_shards && asked.wait_for(runtime::Duration::zero()) != std::future_status::ready) step_shards();
    asked.get();
}

/// The front end's part of an encoded entry.
std::string_view StateReader::own_state(NodeId node, std::string_view entry) const {
    return graph_.nodes[node].needs_timed_input ? TimedCellType::encoded_state(entry) : entry;
}

/// Windows know what is in the store only once they have had a batch, and their combiners may hold records.
bool StateReader::brings_up_to_date(NodeId window, runtime::Duration deadline) {
    auto* const orders = static_cast<FlushOrders*>(steps_.at(window).shared->get());
    const std::uint64_t order = orders != nullptr ? ++orders->given : 0;
    const auto has_arrived = [&](const FlushOrders::Served& served) {
        return served.order >= order && feed_.stopwatch.has_settled(served.chunk);
    };
    for (runtime::Duration pause(100);; pause = std::min<runtime::Duration>(2 * pause, longest_pause_in_asking)) {
        if (orders != nullptr ? std::ranges::all_of(orders->served, has_arrived) : feed_.stopwatch.has_settled(0))
            return true;
        if (is_over_ || now() > deadline) return false;
        feed_.tick();
        std::this_thread::sleep_for(pause);
    }
}

}  // namespace keyline::dataflow
