#pragma once

#include "io/requests/desk.hpp"
#include "io/text/lines.hpp"

namespace keyline::io::requests {

/// Turns values into the bodies of responses, each as a file of that one record would be. Any thread may call it.
class BodyEncoding {
public:
    /// Throws `Error` if the format does not suit the type.
    explicit BodyEncoding(const SinkSpec& spec);

    /// Sets the bodies and their type. `failures` must be empty.
    void encode(const Records& records, Replies& replies, Failures& failures) const;

private:
    TextEncoding text_;
    std::string header_;
    std::string_view content_type_;
};

struct ReplySpec {
    std::string name;
    /// A source of requests.
    detail::NodeId source = 0;
    runtime::Duration timeout{};
    /// A record may answer a request other than its own.
    bool is_addressed = false;
    /// Gives each record its request, and its response. It leaves the records' columns in place, and lists failures in
    /// order. Shards call it at once.
    std::function<void(Records& records, Replies& replies, Failures& failures)> fill;
};

/// Add it after all else that the source feeds, since it looks for the steps in which a request may wait. Throws
/// `Error` unless its records come from the source or are addressed.
detail::NodeId add_reply(detail::Graph& graph, detail::NodeId input, ReplySpec spec);

}  // namespace keyline::io::requests
