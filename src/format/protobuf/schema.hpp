#pragma once

#include "format/binary/wire_type.hpp"
#include "format/registry.hpp"

#include <deque>
#include <functional>
#include <map>

/// libprotobuf reads and checks `.proto` files. Its descriptors are copied into these plain structures, by which
/// messages go straight between bytes and columns.
namespace keyline::format::protobuf {

using binary::Cursor;
using binary::Fault;
using binary::Json;
using binary::Scalar;

/// Numbered as in `descriptor.proto`.
enum class Form : std::uint8_t {
    float64 = 1,
    float32,
    int64,
    uint64,
    int32,
    fixed64,
    fixed32,
    boolean,
    string,
    group,
    message,
    bytes,
    uint32,
    enumeration,
    sfixed32,
    sfixed64,
    sint32,
    sint64,
};

/// Messages that stand for something simpler. The first few are scalars, and the rest are JSON.
enum class Known : std::uint8_t { timestamp, date, decimal, wrapper, none, json_container, json_value };

struct Message;

struct Field {
    /// Whether each of its values is read as one `Scalar`.
    bool is_scalar() const;

    std::string name;
    std::string type_name;
    std::uint32_t number = 0;
    Form form = Form::message;
    bool is_repeated = false;
    bool is_packed = false;
    bool is_map = false;  // Then it is a repeated message `{key, value}`.
    bool is_required = false;
    /// Whether a zero is written, and so differs from no value.
    bool has_presence = false;
    int oneof = -1;
    const Message* message = nullptr;
    /// An enum's values. Of aliases, the first comes first.
    std::vector<std::pair<std::int32_t, std::string>> symbols;
    /// What it is when absent, as a message of only this field. Empty for null.
    std::string fallback;
};

struct Message final : binary::WireType {
    row::Type type() const override;
    std::unique_ptr<binary::Plan> plan(binary::Columns& columns, const WireType* reader) const override;
    std::unique_ptr<binary::Encoder> encoder(const row::Type& type) const override;
    void write_json(Cursor& in, Array<char>& out) const override;

    /// These are null if there is none.
    const Field* field_named(std::string_view field) const;
    const Field* field_numbered(std::uint32_t number) const;

    std::string name;  // With its package.
    std::vector<Field> fields;
    Known known = Known::none;
    /// Of its fields, and of those that it has reserved.
    std::uint32_t highest_number = 0;
    /// Its place among the messages of its file, then among those nested in that one, and so on. Confluent's clients
    /// for Java count those that the text has. Others count as protoc does, which makes one more for each `map<>`.
    std::vector<std::int64_t> indexes;
    std::vector<std::int64_t> protoc_indexes;
};

inline bool Field::is_scalar() const { return message == nullptr || message->known < Known::none; }

/// One `.proto` file with all that it imports.
class File {
public:
    /// Gives the text of a file by its name, if there is one. That may also be a descriptor in base64.
    using Finder = std::function<std::optional<std::string>(const std::string& name)>;

    /// Throws `Error`.
    File(const std::string& name, const Finder& find);

    /// By its full name or the end of that; without a name, the first. Throws `Error`.
    const Message& named(const std::string& name) const;
    /// Null if there is none.
    const Message* at(std::span<const std::int64_t> indexes) const;
    /// Those that `find` gave, each after its imports.
    const std::vector<SchemaText>& texts() const { return texts_; }

private:
    class Builder;

    std::deque<Message> messages_;
    std::vector<const Message*> own_;  // Those that the file itself defines.
    std::vector<SchemaText> texts_;
};

/// The kind of the `Scalar`s that a field is read as.
row::Kind kind_of(const Field& scalar);

/// The type that holds a field's values without loss. Throws `Error` if that would be too large.
row::Type type_of(const Field& field);

/// The text of a file whose first message holds values of `type`, in which every field may be null. Fields keep the
/// numbers that they have in `earlier`, which may be null, and no other gets one that was used. Throws `Error`.
std::string file_for(const row::Type& type, const std::string& name, const Message* earlier);

}  // namespace keyline::format::protobuf
