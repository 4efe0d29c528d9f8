#include "io/registry/registry.hpp"

#include "base/diagnostic.hpp"
#include "format/binary/cursor.hpp"
#include "format/binary/json_tree.hpp"
#include "format/format.hpp"
#include "io/registry/http_client.hpp"
#include "row/column_builder.hpp"

#include <keyline/running.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>

namespace keyline::io {
namespace {

using format::RegisteredSchema;
using format::SchemaText;
using format::binary::Json;
using format::binary::json_string;
using Clock = std::chrono::steady_clock;

/// An id that was unknown is asked for again after this, since the schema may have been registered meanwhile.
constexpr std::chrono::seconds absence_lasts{2};
constexpr std::size_t most_absences = 1 << 16;

std::optional<Json> json_in(const std::string& body) {
    try {
        Json json = format::binary::parse_json(body);
        return json.form == Json::Form::object ? std::optional(std::move(json)) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

constexpr std::string_view ids_path = "/schemas/ids/";

/// Whether an answer of 404 is the registry's word that there is no such thing. A gateway's has no `error_code`. The
/// plain code 404 is for a path that the registry lacks, as older ones do that of UUIDs.
bool says_absent(const Json& answer, std::string_view path) {
    const std::string_view code = answer.text_of("error_code");
    return code.starts_with("404") && (code != "404" || !path.starts_with(ids_path));
}

class HttpRegistry final : public format::Registry {
public:
    /// `login` is as it stands in an address, with its `@`.
    HttpRegistry(const std::string& scheme, const std::string& login, const std::string& rest)
        : url_(scheme + login + rest), shown_(scheme + rest) {}

    Found with_id(const std::string& id) override {
        if (const auto answer = remembered(ids_, id)) return answer->schema;
        return fetch(id);
    }

    bool knows(const std::string& id) override {
        const auto answer = remembered(ids_, id);
        return answer && (answer->schema || Clock::now() < answer->time + absence_lasts);
    }

    void learn(const std::string& id) override {
        if (!knows(id)) fetch(id);
    }

    Found latest(const std::string& subject) override {
        if (const auto answer = remembered(subjects_, subject)) return answer->schema;
        const Found schema = get(fmt::format("/subjects/{}/versions/latest", url_escaped(subject)));
        const std::lock_guard lock(mutex_);
        return subjects_.try_emplace(subject, Answer{schema}).first->second.schema;
    }

    std::uint32_t add(const std::string& subject, const RegisteredSchema& schema) override {
        // Each import is a subject of its own name, as Confluent's clients have it.
        std::map<std::string, std::string> versions;
        for (const SchemaText& import : std::span(schema.texts).first(schema.texts.size() - 1)) {
            const std::string body = request_for(schema.type, import, versions);
            post(import.name, "/versions", body, "id");
            versions[import.name] = std::to_string(post(import.name, "", body, "version"));
        }
        return post(subject, "/versions", request_for(schema.type, schema.texts.back(), versions), "id");
    }

private:
    struct Answer {
        Found schema;
        Clock::time_point time;
    };
    using Answers = std::map<std::string, Answer>;

    std::optional<Answer> remembered(const Answers& answers, const std::string& key) {
        const std::lock_guard lock(mutex_);
        const auto found = answers.find(key);
        return found == answers.end() ? std::nullopt : std::optional(found->second);
    }

    Found fetch(const std::string& id) {
        const bool is_number = id.size() == 4;
        const bool is_negative = is_number && (id.front() & 0x80) != 0;
        Found schema =
            is_negative ? nullptr : get(std::string(is_number ? ids_path : "/schemas/guids/") + format::id_text(id));
        const std::lock_guard lock(mutex_);
        if (!schema && ++absences_ % most_absences == 0)
            std::erase_if(ids_, [](const auto& entry) { return !entry.second.schema; });
        ids_[id] = {schema, Clock::now()};
        return schema;
    }

    Found get(const std::string& path) const {
        const std::optional<Json> answer = ask(path, std::nullopt, "give " + path);
        if (!answer) return nullptr;
        const std::string_view type = answer->text_of("schemaType");
        auto schema = std::make_shared<RegisteredSchema>(RegisteredSchema{std::string(type.empty() ? "AVRO" : type)});
        collect("the schema", *answer, schema->texts, 0);
        return schema;
    }

    /// Appends what a schema refers to, and then itself. A reference that is gone is left for the parser to miss.
    void collect(std::string name, const Json& schema, std::vector<SchemaText>& texts, std::size_t depth) const {
        if (depth > format::most_nesting)
            throw Error(fmt::format("the references of a schema in {} have no end", shown_));
        if (schema.text_of("schema").empty()) does_not_answer("its reply holds no schema");
        for (const Json& reference : schema.items_of("references")) {
            if (std::ranges::count(texts, reference.text_of("name"), &SchemaText::name) != 0) continue;
            const std::string path = fmt::format("/subjects/{}/versions/{}", url_escaped(reference.text_of("subject")),
                                                 url_escaped(reference.text_of("version")));
            std::optional<Json> referred = ask(path, std::nullopt, "give " + path);
            if (!referred) referred = ask(path + "?deleted=true", std::nullopt, "give " + path);
            if (referred) collect(std::string(reference.text_of("name")), *referred, texts, depth + 1);
        }
        texts.push_back({std::move(name), std::string(schema.text_of("schema"))});
    }

    static std::string request_for(const std::string& type, const SchemaText& schema,
                                   const std::map<std::string, std::string>& versions) {
        std::string references;
        for (const std::string& import : schema.imports) {
            if (!versions.contains(import)) continue;
            references += fmt::format(R"({0}{{"name":{1},"subject":{1},"version":{2}}})", references.empty() ? "" : ",",
                                      json_string(import), versions.at(import));
        }
        if (type == "AVRO") return fmt::format(R"({{"schema":{}}})", json_string(schema.text));
        return fmt::format(R"({{"schema":{},"schemaType":"{}","references":[{}]}})", json_string(schema.text), type,
                           references);
    }

    std::uint32_t post(const std::string& subject, std::string_view action, const std::string& body,
                       std::string_view wanted) const {
        const std::string purpose = fmt::format("register a schema under {}", subject);
        const std::optional<Json> answer =
            ask(fmt::format("/subjects/{}{}", url_escaped(subject), action), body, purpose);
        std::int64_t number = 0;
        if (answer && row::parse_int(answer->text_of(wanted), row::Loss::refuse, number)) return number;
        throw Error(
            fmt::format("the schema registry {} gave no {} for {}; check its address", shown_, wanted, subject));
    }

    /// Empty if the registry itself says that there is no such thing.
    std::optional<Json> ask(const std::string& path, const std::optional<std::string>& body,
                            const std::string& purpose) const {
        const HttpAnswer answer = ask_http(url_ + path, "application/vnd.schemaregistry.v1+json", body);
        std::optional<Json> json = json_in(answer.body);
        const long status = answer.status;
        if (json && status / 100 == 2) return json;
        if (json && status == 404 && says_absent(*json, path)) return std::nullopt;
        if (status == 401 || status == 403) {
            throw Error(
                render({.message = fmt::format("the schema registry {} refused the login (HTTP {})", shown_, status),
                        .help = "check the user and the password in `registry: https://USER:PASSWORD@HOST`"}));
        }
        if (json && status / 100 == 4 && status != 404 && status != 408 && status != 429) {
            throw Error(render({.message = fmt::format("the schema registry {} refused to {}: {}", shown_, purpose,
                                                       as_utf8(json->text_of("message"))),
                                .help = status == 409 ? "write the subject's own schema, from a file, or write to "
                                                        "another topic"
                                                      : ""}));
        }
        does_not_answer(status == 0 ? answer.body : fmt::format("HTTP {}", status));
    }

    [[noreturn]] void does_not_answer(std::string_view cause) const {
        throw Outage(fmt::format("the schema registry {} does not answer: {}", shown_, cause));
    }

    const std::string url_;
    const std::string shown_;
    std::mutex mutex_;
    Answers ids_;
    Answers subjects_;
    std::size_t absences_ = 0;
};

}  // namespace

std::shared_ptr<format::Registry> registry_at(const std::string& url) {
    if (!url.starts_with("http://") && !url.starts_with("https://")) {
        throw Error("`registry` must be an address such as http://localhost:8081");
    }
    const std::size_t after_scheme = url.find("://") + 3;
    const std::size_t at = url.rfind('@');
    const std::size_t host = at == std::string::npos ? after_scheme : at + 1;
    // Generated passwords often hold a slash, which would end the host.
    std::string login;
    for (const char c : url.substr(after_scheme, host - after_scheme)) {
        login += std::string_view("/?#@ ").find(c) == std::string_view::npos ? std::string(1, c) : url_escaped({&c, 1});
    }
    if (!login.empty()) login.replace(login.size() - 3, 3, "@");
    return std::make_shared<HttpRegistry>(url.substr(0, after_scheme), login,
                                          url.substr(host, url.find_last_not_of('/') + 1 - host));
}

}  // namespace keyline::io
