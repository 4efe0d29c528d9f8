#include "connector/kafka/start.hpp"

#include "dataflow/snapshot.hpp"

#include <fmt/core.h>

namespace keyline::connector::kafka {
namespace {

std::vector<std::int64_t> first_offsets(Consumer& consumer, Micros start, const std::vector<std::int64_t>& present) {
    if (start == end_of_time) return present;
    std::vector<std::int64_t> offsets =
        consumer.offsets_at(start <= 0 ? RD_KAFKA_OFFSET_BEGINNING : (start + 999) / 1000);
    for (std::size_t partition = 0; partition < offsets.size(); ++partition) {
        if (offsets[partition] < 0) offsets[partition] = present[partition];
    }
    return offsets;
}

Offsets resumed(Consumer& consumer, const ReaderSpec& spec, const dataflow::SourceSetup& setup,
                const std::vector<std::int64_t>& present) {
    Offsets offsets = Offsets::decode(*setup.saved);
    const auto refuse = [&](std::string_view how) {
        dataflow::refuse_to_resume(setup.state_folder, setup.name,
                                   fmt::format("topic \"{}\" is not the one that source \"{}\" has read: {}",
                                               spec.topic.name, setup.name, how),
                                   "change the address back");
    };
    if (offsets.cluster_id != consumer.client().cluster_id()) refuse("it is in another cluster");
    if (offsets.next.size() > consumer.partitions()) refuse("it has fewer partitions");
    offsets.next.resize(consumer.partitions());

    const std::vector<std::int64_t> earliest = consumer.offsets_at(RD_KAFKA_OFFSET_BEGINNING);
    for (std::size_t partition = 0; partition < present.size(); ++partition) {
        std::int64_t& next = offsets.next[partition];
        const bool has_ended = spec.range.ends && !offsets.ends.empty() &&
                               (partition >= offsets.ends.size() || next >= offsets.ends[partition]);
        if (has_ended || (next >= earliest[partition] && next <= present[partition])) continue;
        const std::string reset = consumer.client().setting("auto.offset.reset");
        if (reset == "error")
            throw offset_is_gone(consumer.client(), spec.topic.name, partition, next, earliest[partition]);
        next = reset == "largest" ? present[partition] : earliest[partition];
    }
    return offsets;
}

}  // namespace

Start::Start(Consumer& consumer, const ReaderSpec& spec, const dataflow::SourceSetup& setup)
    : present(consumer.offsets_at(RD_KAFKA_OFFSET_END)) {
    if (!setup.saved) {
        offsets = {consumer.client().cluster_id(), first_offsets(consumer, spec.range.start, present)};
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
