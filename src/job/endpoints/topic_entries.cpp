#include "job/endpoints/topic_entries.hpp"

#include "job/endpoints/endpoint.hpp"
#include "job/yaml/entries.hpp"
#include "row/time_text.hpp"

#include <fmt/core.h>

namespace keyline::job {

connector::kafka::Properties read_properties(const YamlNode& entries) {
    connector::kafka::Properties properties;
    const YamlNode* const stated = entries.find("kafka");
    if (stated == nullptr) return properties;
    for (const YamlNode& entry : stated->children) {
        const bool is_path =
            entry.name.starts_with("ssl.") && entry.name.ends_with(".location") && entry.text != "probe";
        const std::string value = is_path ? beside_job(*entry.document, entry.text) : entry.text;
        try {
            connector::kafka::check_property(entry.name, value);
        } catch (const Error& error) {
            throw Error(entry.place() + ": " + error.what());  // Its line may hold a secret.
        }
        properties[entry.name] = value;
    }
    return properties;
}

connector::kafka::Range read_range(const YamlNode& entries) {
    connector::kafka::Range range;
    range.ends = entries.find("end") != nullptr;
    const YamlNode* const start = entries.find("start");
    if (start == nullptr || start->text == "earliest") return range;
    const YamlNode* const zone = entries.find("zone");
    if (start->text == "latest") {
        range.start = end_of_time;
    } else if (!row::parse_timestamp(start->text, zone != nullptr ? zone_of(*zone) : row::Zone(), range.start)) {
        start->refuse(fmt::format("`start` cannot be `{}`", start->text),
                      "write `earliest`, `latest` or a time such as `2026-03-01T10:00:00Z`");
    }
    return range;
}

void check_topic_address(const YamlNode& where, const std::string& address) {
    try {
        if (connector::kafka::Topic::is_address(address)) connector::kafka::Topic::at(address);
    } catch (const Error& error) {
        throw Error(where.place() + ": " + error.what());
    }
}

void refuse_topic_entries(const YamlNode& entries) {
    for (const char* name : {"kafka", "start", "end", "headers"}) {
        if (const YamlNode* const entry = entries.find(name)) {
            entry->refuse_name(fmt::format("`{}` is only for a topic", name),
                               "remove it, or give an address such as `kafka://HOST:PORT/TOPIC`");
        }
    }
}

}  // namespace keyline::job
