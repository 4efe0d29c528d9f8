#pragma once

#include "connector/kafka/consumer.hpp"
#include "connector/kafka/partitions.hpp"
#include "connector/kafka/reader.hpp"

namespace keyline::connector::kafka {

/// Where a run begins in each partition that the topic has now.
struct Start {
    /// Asks the broker. Throws `Error` if the saved offsets are not of this topic, or no longer in it.
    Start(Consumer& consumer, const ReaderSpec& spec, const dataflow::SourceSetup& setup);

    Offsets offsets;
    /// Where the source ends, or else where the partitions do now.
    std::vector<std::int64_t> present;
};

}  // namespace keyline::connector::kafka
