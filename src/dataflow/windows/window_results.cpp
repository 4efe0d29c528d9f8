#include "dataflow/windows/window_results.hpp"

#include <algorithm>

namespace keyline::dataflow {

WindowResults::WindowResults(const detail::StateSpec& spec, detail::Aggregator& aggregator, const Setup& setup,
                             detail::Pages* pages)
    : aggregator_(aggregator),
      setup_(setup),
      collections_(pages),
      keys_(spec.word_keys),
      merged_(*spec.type, batch_rows) {}

void WindowResults::add(std::string_view key, std::span<const detail::StateRun> parts, Micros start, Micros end) {
    keys_.add(key);
    starts_.push_back(start);
    ends_.push_back(end);
    write_timed_tail(tails_.bytes(), delayed(end - 1, setup_.lag), setup_.rank);
    tails_.push_back(key);
    if (parts.size() == 1 && parts.front().count == 1) return states_.push_back(const_cast<void*>(parts.front().first));
    states_.push_back(merged_.add_initial());
    for (detail::StateRun part : parts) {
        part.into = states_.back();
        to_merge_.push_back(part);
        for (std::size_t at = 0; at < part.count * part.stride; at += 64)
            __builtin_prefetch(static_cast<const char*>(part.first) + at);
    }
}

bool WindowResults::is_full() const {
    return states_.size() == batch_rows || to_merge_.size() >= 4 * batch_rows || pages_.size() >= 64 ||
           tails_.joined().size() + page_bytes_ >= setup_.budget.chunk;
}

void WindowResults::keep(const std::shared_ptr<state::Scan::Page>& page) {
    if (std::find(pages_.rbegin(), pages_.rend(), page) != pages_.rend()) return;
    pages_.push_back(page);
    // A page that its scan is still in would be in memory anyway.
    page_bytes_ = 0;
    for (const auto& kept : pages_) page_bytes_ += kept.use_count() == 1 ? kept->stored_bytes : 0;
}

Batch WindowResults::take(ChunkNumber chunk) {
    Batch groups;
    groups.size = states_.size();
    std::ranges::fill(groups.positions.heads(groups.size), head_of(chunk, timed_index));
    groups.positions.tails = std::exchange(tails_, {});
    groups.frontier = just_after(groups.positions[groups.size - 1]);
    if (ends_.back() != end_of_time) {
        for (const Micros end : ends_) groups.times.push_back(end - 1);
        groups.watermarks = groups.times;
    }

    if (!to_merge_.empty()) aggregator_.merge_runs(to_merge_);
    Produced produced;
    aggregator_.results({keys_, states_.data(), starts_, ends_}, produced);
    setup_.ledger.add(Reject::Kind::bad, groups, produced.failures, setup_.name);

    if (collections_ != nullptr && !merged_.type().plain) {
        for (const void* state : states_) merged_.type().discard(state, *collections_);
    }
    keys_ = Keys(keys_.are_words());
    states_.clear();
    to_merge_.clear();
    starts_.clear();
    ends_.clear();
    merged_.clear();
    pages_.clear();
    page_bytes_ = 0;
    return derive(groups, 0, std::move(produced), {});
}

}  // namespace keyline::dataflow
