#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace keyline::format {

/// One schema's text, and the names of the others that it refers to.
struct SchemaText {
    std::string name;
    std::string text;
    std::vector<std::string> imports;
};

struct RegisteredSchema {
    std::string type;  // `AVRO`, `PROTOBUF` or `JSON`.
    /// All that it refers to, each after those that it needs in turn, and last the schema itself.
    std::vector<SchemaText> texts;
};

/// A schema registry. Any thread may call it. What asks it blocks for some seconds at most, and throws `Outage` if it
/// does not answer, or `Error` if it refuses. An id is the 4 bytes or the 16 that a message has.
class Registry {
public:
    using Found = std::shared_ptr<const RegisteredSchema>;

    virtual ~Registry() = default;

    /// Asks, unless it ever has. Null if there is no such schema.
    virtual Found with_id(const std::string& id) = 0;
    /// Whether it has the schema, or was told a moment ago that there is none. It never blocks for long.
    virtual bool knows(const std::string& id) = 0;
    /// Asks, unless it knows.
    virtual void learn(const std::string& id) = 0;

    /// The subject's last version when it was first asked for. Null if there is no such subject.
    virtual Found latest(const std::string& subject) = 0;
    /// Registers the schema unless it is there, and gives its id.
    virtual std::uint32_t add(const std::string& subject, const RegisteredSchema& schema) = 0;
};

/// The headers in which a message may have its schemas' ids.
inline constexpr std::string_view key_id_header = "__key_schema_id";
inline constexpr std::string_view value_id_header = "__value_schema_id";

/// An id as a registry shows it: a number, or a UUID.
std::string id_text(std::string_view id);

}  // namespace keyline::format
