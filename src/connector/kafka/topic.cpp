#include "connector/kafka/topic.hpp"

#include "base/diagnostic.hpp"
#include "connector/kafka/client.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

namespace keyline::connector::kafka {
namespace {

constexpr std::size_t longest_name = 249;

struct Reserved {
    std::string_view name;
    std::string_view why;
};

constexpr Reserved reserved[] = {
    {"bootstrap.servers", "the address names the brokers"},
    {"metadata.broker.list", "the address names the brokers"},
    {"enable.auto.commit", "offsets go to the group after each checkpoint"},
    {"enable.auto.offset.store", "offsets go to the group after each checkpoint"},
    {"enable.partition.eof", "a source has to know when it is caught up"},
    {"enable.idempotence", "a sink never repeats or reorders a record"},
    {"delivery.report.only.error", "a sink checks every delivery"},
};

bool is_host_and_port(absl::string_view broker) {
    const std::size_t colon = broker.rfind(':');
    std::uint32_t port = 0;
    return colon != 0 && colon != absl::string_view::npos && absl::SimpleAtoi(broker.substr(colon + 1), &port) &&
           port - 1 < UINT16_MAX;
}

[[noreturn]] void refuse_address(const std::string& message) {
    throw Error(render({.message = message, .help = "write `kafka://HOST:PORT/TOPIC`, with commas between brokers"}));
}

}  // namespace

Topic Topic::at(std::string_view address, Properties properties) {
    address.remove_prefix(address.find("://") + 3);
    if (address.find('@') != std::string_view::npos) {
        throw Error(render({.message = "a Kafka address holds no login",
                            .help = "set the properties `sasl.username` and `sasl.password`"}));
    }
    const std::size_t slash = std::min(address.find('/'), address.size());
    Topic topic{std::string(address.substr(0, slash)), std::string(address.substr(std::min(slash + 1, address.size()))),
                std::move(properties)};
    if (!std::ranges::all_of(std::vector<std::string>(absl::StrSplit(topic.brokers, ',')), is_host_and_port)) {
        refuse_address("each broker of a Kafka address needs a host and a port");
    }
    if (topic.name.empty()) refuse_address("this Kafka address names no topic");
    if (as_topic_name(topic.name) != topic.name || topic.name == "." || topic.name == "..") {
        refuse_address(fmt::format("a topic's name has up to {} letters, digits, `.`, `_` and `-`", longest_name));
    }
    for (const auto& [name, value] : topic.properties) check_property(name, value);
    return topic;
}

void check_property(const std::string& name, const std::string& value) {
    if (const auto* const found = std::ranges::find(reserved, name, &Reserved::name); found != std::end(reserved)) {
        throw Error(render({.message = fmt::format("the Kafka property `{}` is not the job's to set", name),
                            .help = fmt::format("remove it: {}", found->why)}));
    }
    configure({{name, value}});
}

std::string as_topic_name(std::string text) {
    std::ranges::replace_if(text, [](char c) { return !absl::ascii_isalnum(c) && c != '.' && c != '-'; }, '_');
    return text.substr(0, longest_name);
}

}  // namespace keyline::connector::kafka
