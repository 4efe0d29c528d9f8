#include "connector/kafka/start.hpp"

#include "dataflow/snapshot.hpp"

#include <fmt/core.h>

#include <set>

namespace keyline::connector::kafka {
namespace {

constexpr std::chrono::seconds patience_for_landmarks(15);

std::vector<std::int64_t> first_offsets(Consumer& consumer, Micros start, const std::vector<std::int64_t>& present) {
    if (start == end_of_time) return present;
    std::vector<std::int64_t> offsets =
        consumer.offsets_at(start <= 0 ? RD_KAFKA_OFFSET_BEGINNING : (start + 999) / 1000);
    for (std::size_t partition = 0; partition < offsets.size(); ++partition) {
        if (offsets[partition] < 0) offsets[partition] = present[partition];
    }
    return offsets;
}

/// The partitions that hold another record in the place of their landmark. One that has none there, as after
/// compaction, is taken to be the same.
std::set<std::size_t> replaced_partitions(Consumer& consumer, const std::vector<Landmark>& landmarks,
                                          const std::vector<std::int64_t>& earliest,
                                          const std::vector<std::int64_t>& present) {
    std::set<std::size_t> awaited;
    for (std::size_t partition = 0; partition < landmarks.size(); ++partition) {
        const std::int64_t offset = landmarks[partition].offset;
        if (offset < earliest[partition] || offset >= present[partition]) continue;
        consumer.start(partition, offset);
        awaited.insert(partition);
    }
    std::set<std::size_t> replaced;
    for (auto deadline = Clock::now() + patience_for_landmarks; !awaited.empty();) {
        if (Clock::now() > deadline) consumer.client().fail(RD_KAFKA_RESP_ERR__TIMED_OUT, "no broker sends records");
        for (const Fetched& piece : consumer.drain(SIZE_MAX, std::chrono::milliseconds(100))) {
            if (awaited.erase(piece.partition) == 0) continue;
            consumer.stop(piece.partition);
            const Landmark& landmark = landmarks[piece.partition];
            if (piece.size() != 0 && piece.offsets[0] == landmark.offset && piece.times[0] != landmark.time)
                replaced.insert(piece.partition);
            deadline = Clock::now() + patience_for_landmarks;
        }
    }
    return replaced;
}

Offsets resumed(Consumer& consumer, const ReaderSpec& spec, const dataflow::SourceSetup& setup,
                const std::vector<std::int64_t>& present) {
    Offsets offsets = Offsets::decode(*setup.saved);
    const auto refuse = [&](std::string_view how, const char* remedy = "change the address back") {
        dataflow::refuse_to_resume(setup.state_folder, setup.name,
                                   fmt::format("topic \"{}\" is not the one that source \"{}\" has read: {}",
                                               spec.topic.name, setup.name, how),
                                   remedy);
    };
    if (offsets.cluster_id != consumer.client().cluster_id()) refuse("it is in another cluster");
    if (offsets.next.size() > consumer.partitions()) refuse("it has fewer partitions");
    offsets.next.resize(consumer.partitions());
    offsets.landmarks.resize(consumer.partitions());

    const std::vector<std::int64_t> earliest = consumer.offsets_at(RD_KAFKA_OFFSET_BEGINNING);
    const std::set<std::size_t> replaced = replaced_partitions(consumer, offsets.landmarks, earliest, present);
    const std::string reset = consumer.client().setting("auto.offset.reset");
    for (std::size_t partition = 0; partition < present.size(); ++partition) {
        std::int64_t& next = offsets.next[partition];
        const bool has_ended = spec.range.ends && !offsets.ends.empty() &&
                               (partition >= offsets.ends.size() || next >= offsets.ends[partition]);
        const bool is_within = next >= earliest[partition] && next <= present[partition];
        if (has_ended || (is_within && !replaced.contains(partition))) continue;
        if (reset == "error" && is_within) {
            refuse(fmt::format("partition {} has another record at offset {}, so it was made anew or cut back",
                               partition, offsets.landmarks[partition].offset),
                   "read that partition from its beginning with `kafka: {auto.offset.reset: earliest}`");
        }
        if (reset == "error")
            throw offset_is_gone(consumer.client(), spec.topic.name, partition, next, earliest[partition]);
        next = reset == "largest" ? present[partition] : earliest[partition];
        offsets.landmarks[partition] = {};
    }
    return offsets;
}

}  // namespace

Start::Start(Consumer& consumer, const ReaderSpec& spec, const dataflow::SourceSetup& setup)
    : present(consumer.offsets_at(RD_KAFKA_OFFSET_END)) {
    if (!setup.saved) {
        offsets = {consumer.client().cluster_id(), first_offsets(consumer, spec.range.start, present)};
        offsets.landmarks.resize(present.size());
    } else {
        offsets = resumed(consumer, spec, setup, present);
    }
    if (!spec.range.ends) {
        offsets.ends.clear();
        return;
    }
    if (offsets.ends.empty()) offsets.ends = present;
    offsets.ends.resize(present.size());
    present = offsets.ends;
}

}  // namespace keyline::connector::kafka
