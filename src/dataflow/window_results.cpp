#include "dataflow/window_results.hpp"

#include <algorithm>

namespace keyline::dataflow {

WindowResults::WindowResults(const detail::StateSpec& spec, detail::Aggregator& aggregator, const Setup& setup,
                             detail::Pages* pages)
    : aggregator_(aggregator),
      setup_(setup),
      collections_(pages),
      keys_(spec.word_keys),
      merged_(*spec.type, batch_rows) {}

void WindowResults::add(std::string_view key, std::span<void* const> parts, Micros start, Micros end) {
    keys_.add(key);
    starts_.push_back(start);
    ends_.push_back(end);
    write_timed_tail(tails_.bytes(), end - 1, setup_.rank);
    tails_.push_back(key);
    if (parts.size() == 1) return states_.push_back(parts.front());
    states_.push_back(merged_.add_initial());
    std::fill_n(parts_into_.extend(parts.size()), parts.size(), states_.back());
    parts_from_.append(parts);
}

void WindowResults::keep(const std::shared_ptr<state::Scan::Page>& page) {
    if (std::find(pages_.rbegin(), pages_.rend(), page) == pages_.rend()) pages_.push_back(page);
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

    if (!parts_from_.empty()) aggregator_.merge(parts_into_, parts_from_.data());
    Produced produced;
    aggregator_.results({keys_, states_.data(), starts_, ends_}, produced);
    setup_.ledger.add(Reject::Kind::bad, groups, produced.failures, setup_.name);

    if (collections_ != nullptr && !merged_.type().plain) {
        for (const void* state : states_) merged_.type().discard(state, *collections_);
    }
    keys_ = Keys(keys_.are_words());
    for (Array<void*>* states : {&states_, &parts_into_, &parts_from_}) states->clear();
    starts_.clear();
    ends_.clear();
    merged_.clear();
    pages_.clear();
    return derive(groups, 0, std::move(produced), {});
}

}  // namespace keyline::dataflow
