#include "dataflow/run/feed.hpp"

#include "dataflow/tails.hpp"
#include "runtime/spin.hpp"

#include <algorithm>

namespace keyline::dataflow {

void Feed::add(detail::NodeId node, std::vector<detail::NodeId> read_after, Part& part,
               const std::function<std::unique_ptr<Source>(const std::optional<std::string>&)>& make) {
    std::optional<std::string> saved;
    bool is_read_out = false;
    if (part.saved) {
        std::string_view bytes = *part.saved;
        is_read_out = stored::read_fixed<char>(bytes) != 0;
        saved = bytes;
    }
    inputs_.push_back({make(saved), &part, is_read_out, node, std::move(read_after)});
    ++live_;
    Source& source = *inputs_.back().source;
    if ((!saved && source.starts_at_present()) || (!is_read_out && source.reserves_numbers()))
        part.saved = '\0' + source.save();
}

Source& Feed::source_of(detail::NodeId node) const { return *std::ranges::find(inputs_, node, &Input::node)->source; }

void Feed::changed() {
    version_.fetch_add(1, std::memory_order_release);
    shards_.notify_all();
}

std::optional<Feed::Ticket> Feed::deal(std::size_t growth) {
    const auto lock = runtime::lock_briefly(mutex_);
    if (growth != 0) growth_ = growth;
    if (is_closed_) return std::nullopt;
    if (requested_) return issue_requested();
    if (is_full()) {
        is_held_ = true;
        if (is_full()) return std::nullopt;
    }
    if (pick_source) next_source_ = pick_source() % inputs_.size();
    for (std::size_t tries = 0; tries < inputs_.size() && pauses_ == 0; ++tries) {
        const std::size_t number = std::exchange(next_source_, (next_source_ + 1) % inputs_.size());
        Input& input = inputs_[number];
        if (input.has_ended || awaits_tables(input) || (!input.is_ending && is_ahead(input))) continue;
        if (std::shared_ptr<Chunk> chunk = input.is_read_out ? nullptr : input.take()) {
            const bool is_tick = chunk->is_tick();
            return issue(number, std::move(chunk), is_tick);
        }
        if (!input.is_read_out && !input.source->has_ended()) {
            if (input.has_read_present || !input.source->has_read_present()) continue;
            input.has_read_present = true;
            ++caught_up_;
            changed();
            continue;
        }

        // First comes the news that no record follows, and then the watermark that closes everything.
        input.has_ended = std::exchange(input.is_ending, true);
        if (input.has_ended) {
            --live_;
            if (!input.has_read_present) ++caught_up_;
            shards_[0].notify();
        }
        if (inputs_.size() > 1) changed();  // Others may have been waiting for it.
        Ticket ticket = issue(number, nullptr);
        ticket.markers.resize(inputs_.size());
        ticket.markers[number] = input.has_ended ? Marker{.watermark = end_of_time} : Marker{.ends_records = true};
        return ticket;
    }
    return wants_tick_ ? std::optional(issue(0, nullptr, true)) : std::nullopt;
}

bool Feed::awaits_tables(const Input& input) const {
    return !input.read_after.empty() && std::ranges::any_of(inputs_, [&](const Input& other) {
        return !other.has_ended && !other.has_read_present && std::ranges::count(input.read_after, other.node) != 0;
    });
}

bool Feed::is_ahead(const Input& input) const {
    return input.watermark && std::ranges::any_of(inputs_, [&](const Input& other) {
               return other.watermark && other.watermark < input.watermark && !other.is_ending &&
                      other.source->is_behind();
           });
}

bool Feed::is_full() {
    // Chunks are freed here rather than where they are settled, so that each shard gets back as many buffers as it
    // uses.
    for (const ChunkNumber settled = settled_; first_in_flight_ < settled; ++first_in_flight_) {
        bytes_ -= in_flight_.front().bytes;
        in_flight_.pop_front();
    }
    return bytes_ >= budget_.in_flight || bytes_ * growth_ >= budget_.decoded ||
           in_flight_.size() >= most_in_flight - 2;
}

Feed::Ticket Feed::issue(std::size_t source, std::shared_ptr<Chunk> chunk, bool is_tick) {
    Ticket ticket{first_in_flight_ + in_flight_.size(), source, chunk.get()};
    const std::size_t bytes = chunk ? chunk->bytes() + overhead_bytes : 0;
    if (chunk && !is_tick) stopwatch.note_dealt(ticket.number);
    in_flight_.push_back({std::move(chunk), source, bytes});
    bytes_ += bytes;
    if (!is_tick) has_dealt_.store(true, std::memory_order_relaxed);
    wants_tick_.store(false, std::memory_order_relaxed);
    return ticket;
}

Feed::Ticket Feed::issue_requested() {
    Marker marker = *std::exchange(requested_, {});
    is_full();
    Ticket ticket = issue(0, nullptr);
    for (const Input& input : inputs_) {
        marker.watermark = input.has_ended ? end_of_time : start_of_time;
        ticket.markers.emplace_back(marker);
        if (marker.epoch == 0 || input.is_read_out) continue;
        input.part->saved = static_cast<char>(input.has_ended) + input.source->save();
    }
    had_ended_ = has_ended();
    is_closed_ = marker.is_last;
    has_dealt_ = false;
    return ticket;
}

void Feed::tick() {
    for (const Input& input : inputs_) {
        if (input.clock) input.clock->make_due();
    }
    wants_tick_ = true;
    changed();
}

void Feed::sync() {
    for (const Input& input : inputs_) input.source->sync();
}

void Feed::acknowledge(bool is_last) {
    for (const Input& input : inputs_) input.source->acknowledge(is_last);
}

void Feed::wind_down() {
    for (const Input& input : inputs_) input.source->wind_down();
    changed();
}

bool Feed::is_drained() const {
    return std::ranges::all_of(inputs_, [](const Input& input) { return input.source->is_drained(); });
}

bool Feed::has_ended(std::size_t number) const {
    const auto lock = runtime::lock_briefly(mutex_);
    return inputs_[number].has_ended;
}

void Feed::request(Marker marker) {
    {
        const auto lock = runtime::lock_briefly(mutex_);
        requested_ = marker;
    }
    changed();
}

void Feed::settle(ChunkNumber end) {
    stopwatch.note_settled(end);
    settled_ = end;
    if (is_held_ && is_held_.exchange(false)) changed();
}

Feed::Found Feed::find(ChunkNumber number) {
    const auto lock = runtime::lock_briefly(mutex_);
    const InFlight& found = in_flight_.at(number - first_in_flight_);
    return {found.source, inputs_[found.source].part->name, found.chunk.get()};
}

bool Feed::comes_from_client(const Position& position) {
    const auto has_clients = [](const Input& input) { return input.source->has_clients(); };
    if (std::ranges::none_of(inputs_, has_clients)) return false;
    // What time sets off lies in a chunk of any source.
    return !record_index(position) || has_clients(inputs_[find(position.chunk()).source]);
}

void Feed::note_watermark(ChunkNumber number, Micros watermark) {
    if (inputs_.size() == 1) return;
    const auto lock = runtime::lock_briefly(mutex_);
    std::optional<Micros>& known = inputs_[in_flight_.at(number - first_in_flight_).source].watermark;
    known = std::max(known.value_or(watermark), watermark);
}

Chunk* Feed::chunk_of(detail::NodeId source, ChunkNumber number) {
    const Found found = find(number);
    return inputs_[found.source].node == source ? found.chunk : nullptr;
}

void Feed::note_watermark_of(detail::NodeId source, Micros watermark) {
    if (inputs_.size() == 1) return;
    const auto lock = runtime::lock_briefly(mutex_);
    std::ranges::find(inputs_, source, &Input::node)->watermark = watermark;
}

}  // namespace keyline::dataflow
