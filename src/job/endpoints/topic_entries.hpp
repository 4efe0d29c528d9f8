#pragma once

#include "connector/kafka/topic.hpp"
#include "job/yaml/document.hpp"

namespace keyline::job {

/// What a source or a sink says that only a topic has. These throw `Error`.
connector::kafka::Properties read_properties(const YamlNode& entries);
connector::kafka::Range read_range(const YamlNode& entries);

/// Does nothing for an address of another kind.
void check_topic_address(const YamlNode& where, const std::string& address);

/// For one that has nothing to do with Kafka.
void refuse_topic_entries(const YamlNode& entries);

}  // namespace keyline::job
