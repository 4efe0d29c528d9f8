#include "connector/kafka/partitions.hpp"

#include <algorithm>

namespace keyline::connector::kafka {
namespace {

/// How long a partition holds time back before that is reported: one that has had no record, and any other.
constexpr std::chrono::seconds empty_for(2);
constexpr std::chrono::seconds quiet_for(30);

Micros between(Partitions::Time from, Partitions::Time to) {
    return std::chrono::duration_cast<std::chrono::microseconds>(to - from).count();
}

}  // namespace

std::string Offsets::encode() const {
    Array<char> out;
    stored::write_text(out, cluster_id);
    for (const auto* list : {&next, &ends}) {
        stored::write_count(out, list->size());
        for (const std::int64_t offset : *list) stored::write_count(out, offset);
    }
    for (const Landmark& landmark : landmarks) stored::write_fixed(out, landmark);
    return std::string(stored::view(out));
}

Offsets Offsets::decode(std::string_view bytes) {
    Offsets offsets{std::string(stored::read_text(bytes))};
    for (auto* list : {&offsets.next, &offsets.ends}) {
        for (std::uint64_t left = stored::read_count(bytes); left != 0; --left) {
            list->push_back(static_cast<std::int64_t>(stored::read_count(bytes)));
        }
    }
    offsets.landmarks.resize(offsets.next.size());
    for (Landmark& landmark : offsets.landmarks) landmark = stored::read_fixed<Landmark>(bytes);
    return offsets;
}

Partitions::Partitions(const Offsets& from, std::span<const std::int64_t> present, bool ends,
                       std::optional<Micros> idle, std::size_t lead, Time now)
    : ends_(ends), idle_(idle), lead_(lead) {
    grow(present.size(), now);
    for (std::size_t number = 0; number < all_.size(); ++number) {
        all_[number].next = from.next[number];
        all_[number].landmark = from.landmarks[number];
        all_[number].present = all_[number].end = present[number];
    }
}

void Partitions::grow(std::size_t count, Time now) {
    if (count <= all_.size()) return;
    // Until its first fetch, a new partition is taken to have something to read.
    all_.resize(count, {.end = 1, .quiet_since = now});
    holders_.reset();
}

std::vector<std::int64_t> Partitions::offsets() const {
    std::vector<std::int64_t> offsets(all_.size());
    std::ranges::transform(all_, offsets.begin(), &Partition::next);
    return offsets;
}

std::vector<Landmark> Partitions::landmarks() const {
    std::vector<Landmark> landmarks(all_.size());
    std::ranges::transform(all_, landmarks.begin(), &Partition::landmark);
    return landmarks;
}

bool Partitions::take(const Fetched& piece, Time now) {
    Partition& one = all_[piece.partition];
    const bool held = holds(one);
    const bool has_moved = std::exchange(one.next, piece.next) != piece.next;
    one.is_at_end = piece.is_at_end;
    if (piece.size() != 0) {
        one.landmark = {piece.offsets[piece.size() - 1], piece.times[piece.size() - 1]};
        one.is_idle = false;
        one.quiet_since = now;
    }
    if (held != holds(one)) holders_.reset();
    return has_moved || piece.size() != 0;
}

void Partitions::note_end(std::size_t partition, std::int64_t end) {
    if (end >= 0) all_[partition].end = end;
}

void Partitions::note_watermark(std::size_t partition, Micros watermark, std::size_t records) {
    all_[partition].watermark = watermark;
    all_[partition].since_mark += records;
}

/// Counting records rather than time bounds the state that a lead can cause, whatever the windows' size.
bool Partitions::align() {
    Micros least = end_of_time;
    for (const Partition& one : all_) {
        if (is_behind(one)) least = std::min(least, one.watermark);
    }
    bool has_changed = false;
    for (Partition& one : all_) {
        if (one.mark <= least) {
            one.mark = one.watermark;
            one.since_mark = 0;
        }
        const bool is_paused = one.since_mark >= lead_;
        has_changed |= std::exchange(one.is_paused, is_paused) != is_paused;
    }
    return has_changed;
}

void Partitions::restart_quiet(Time now) {
    for (Partition& one : all_) one.quiet_since = now;
}

bool Partitions::review(Time now) {
    if (!idle_ || ends_) return false;
    for (Partition& one : all_) {
        const bool is_idle = one.next >= one.end && (one.is_idle || between(one.quiet_since, now) >= *idle_);
        if (std::exchange(one.is_idle, is_idle) != is_idle) holders_.reset();
    }
    return !holders_ || std::ranges::all_of(all_, &Partition::is_idle);
}

dataflow::PartitionNews Partitions::news(std::uint32_t partition, Time now) {
    if (!holders_) {
        auto holders = std::make_shared<std::vector<bool>>();
        for (const Partition& one : all_) holders->push_back(holds(one));
        holders_ = std::move(holders);
    }
    dataflow::PartitionNews news{partition, holders_};
    if (std::ranges::all_of(all_, &Partition::is_idle)) {
        news.quiet_for = between(std::ranges::max(all_, {}, &Partition::quiet_since).quiet_since, now);
    }
    return news;
}

bool Partitions::is_behind() const {
    return std::ranges::any_of(all_, [this](const Partition& one) { return is_behind(one); });
}

bool Partitions::has_read_present() const {
    return std::ranges::all_of(all_, [](const Partition& one) { return one.next >= one.present; });
}

bool Partitions::has_ended() const { return ends_ && has_read_present(); }

std::vector<PartitionMetrics> Partitions::measure() const {
    std::vector<PartitionMetrics> all;
    for (const Partition& one : all_) {
        PartitionMetrics& metrics = all.emplace_back();
        metrics.lag_records = std::max<std::int64_t>((ends_ ? one.present : one.end) - one.next, 0);
        if (one.watermark != start_of_time) metrics.watermark = keyline::Time(keyline::Duration(one.watermark));
        metrics.holds_time = holds(one);
    }
    return all;
}

std::optional<std::size_t> Partitions::straggler(Time now, bool is_stopping) const {
    if (idle_ || ends_) return std::nullopt;
    const auto [last, first] = std::ranges::minmax_element(all_, {}, &Partition::watermark);
    if (last->watermark == first->watermark || is_behind(*last)) return std::nullopt;
    const bool is_overdue = last->watermark == start_of_time ? is_stopping || now - last->quiet_since >= empty_for
                                                             : first->quiet_since - last->quiet_since >= quiet_for;
    return is_overdue ? std::optional<std::size_t>(last - all_.begin()) : std::nullopt;
}

}  // namespace keyline::connector::kafka
