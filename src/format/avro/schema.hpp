#pragma once

#include "format/binary/wire_type.hpp"

#include <deque>
#include <map>

namespace keyline::format::avro {

using binary::Cursor;
using binary::Fault;
using binary::Json;
using binary::Scalar;

enum class Form : std::uint8_t {
    null,
    boolean,
    int32,
    int64,
    float32,
    float64,
    bytes,
    string,
    fixed,
    enumeration,
    array,
    map,
    record,
    choice,  // A union.
};

/// What a value means beyond its form, by its `logicalType` or by the name that Debezium gives it.
enum class Logical : std::uint8_t { none, decimal, scaled_decimal, date, timestamp, local_timestamp, uuid, json };

struct Node;

struct Field {
    std::string name;
    const Node* type = nullptr;
    std::vector<std::string> aliases;
    std::optional<Json> fallback;  // Its default.
};

/// One type within a schema. Named types may refer to one another in circles.
struct Node {
    /// Whether it is read as one `Scalar`.
    bool is_scalar() const { return form < Form::array || logical == Logical::scaled_decimal; }
    /// Of a map.
    const Node& value() const { return *element->fields.back().type; }
    /// As messages call it: `long`, `timestamp-millis`, `enum Colour`.
    std::string label() const;

    Form form = Form::null;
    Logical logical = Logical::none;
    bool takes_no_bytes = false;
    int precision = 0;
    int scale = 0;         // Of a decimal; of a timestamp, the decimals of a second that it counts.
    std::size_t size = 0;  // Of a fixed.
    std::string name;      // Without the namespace, as are the aliases.
    std::vector<std::string> aliases;
    std::vector<std::string> symbols;
    std::optional<std::string> fallback_symbol;
    std::vector<Field> fields;
    std::vector<const Node*> branches;
    /// Of an array. A map is spelled as an array of records `{key, value}`, and has that.
    const Node* element = nullptr;
};

class Schema final : public binary::WireType {
public:
    /// `texts` are schemas that define named types, and last the one that is meant. Throws `Error`.
    explicit Schema(const std::vector<std::string>& texts);

    const Node& root() const { return *root_; }

    row::Type type() const override;
    std::unique_ptr<binary::Plan> plan(binary::Columns& columns, const WireType* reader) const override;
    std::unique_ptr<binary::Encoder> encoder(const row::Type& type) const override;
    void write_json(Cursor& in, Array<char>& out) const override;

private:
    const Node* parse(const Json& json, const std::string& space);
    const Node* parse_name(const std::string& name, const std::string& space);
    Node& add_named(const Json& json, Form form, std::string& space);
    void parse_fields(const Json& json, Node& record, const std::string& space);

    std::deque<Node> nodes_;
    std::map<std::string, const Node*> named_;
    const Node* root_ = nullptr;
};

using SchemaPtr = std::shared_ptr<const Schema>;

/// The kind of the `Scalar`s that a node is read as.
row::Kind kind_of(const Node& scalar);

/// The type that holds a node's values without loss. Throws `Error` if that would be too large.
row::Type type_of(const Node& node);

/// The text of a schema for values of `type`, in which every field may be null. Throws `Error`.
std::string schema_for(const row::Type& type, const std::string& name);

}  // namespace keyline::format::avro
