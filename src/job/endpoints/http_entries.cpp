#include "job/endpoints/http_entries.hpp"

#include "job/yaml/entries.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::job {

const YamlNode& destination_of(const YamlNode& sink, const YamlNode& sources) {
    const YamlNode* const reply = sink.find("reply");
    const YamlNode* const write = sink.find("write");
    if (reply == nullptr && write == nullptr) {
        sink.refuse(fmt::format("sink `{}` needs `write`", sink.name),
                    "give a path, a topic or \"-\"; or answer the requests of an HTTP source with `reply: SOURCE`");
    }
    if (reply == nullptr) {
        for (const char* name : {"to", "status", "timeout"}) {
            if (const YamlNode* const entry = sink.find(name))
                entry->refuse_name(fmt::format("`{}` is only for a sink with `reply`", name), "remove it");
        }
        return *write;
    }
    if (write != nullptr) write->refuse_name("`write` cannot stand beside `reply`", "make them two sinks");
    if (const YamlNode* const envelope = sink.find("envelope"); envelope != nullptr && envelope->text != "none")
        envelope->refuse_name("a reply has no envelope", "end a table's steps with `- updates` or `- changes`");
    const YamlNode* const source = sources.find(reply->text);
    if (source == nullptr) {
        reply->refuse(fmt::format("there is no source `{}`", reply->text),
                      suggest(reply->text, sources.names(), "the job has"));
    }
    return *reply;
}

HttpEntries read_http_entries(const YamlNode& source, bool is_for_http) {
    for (const char* name : {"token", "durable"}) {
        // The line of a token is not shown.
        if (source.find(name) == nullptr || is_for_http) continue;
        throw Error(
            fmt::format("{}: `{}` is only for an HTTP source\n  help: remove it, or give an address such as "
                        "`http://127.0.0.1:8080/events`",
                        source.find(name)->place(), name));
    }
    HttpEntries entries;
    if (const YamlNode* const durable = source.find("durable")) entries.is_durable = flag_of(*durable);
    const YamlNode* const token = source.find("token");
    if (token == nullptr) return entries;
    entries.token = token->text;
    if (entries.token.empty() ||
        std::ranges::any_of(entries.token, [](unsigned char c) { return c <= ' ' || c > '~'; }))
        throw Error(token->place() + ": a token is one or more visible ASCII characters, with no space");
    return entries;
}

}  // namespace keyline::job
