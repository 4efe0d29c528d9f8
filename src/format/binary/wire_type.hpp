#pragma once

#include "format/binary/columns.hpp"

namespace keyline::format::binary {

/// Reads records of one writer's type into one decoder's columns.
class Plan {
public:
    virtual ~Plan() = default;
    /// Throws `Fault`, and may then leave the row half set.
    virtual void read(Cursor& in, std::size_t row) = 0;
    /// How many elements of the last record's lists took no bytes.
    virtual std::size_t empty_elements() const { return 0; }
};

/// Writes values of one type as a wire type. Any thread may call it.
class Encoder {
public:
    virtual ~Encoder() = default;
    /// Throws `Fault`, and may then leave part of a record behind.
    virtual void write(const row::Vector& values, std::size_t row, Array<char>& out) const = 0;
};

/// How one kind of record is spelled: an Avro schema, or a Protobuf message. It must outlive its plans and encoders.
/// Any thread may call it.
class WireType {
public:
    virtual ~WireType() = default;

    /// The type that holds its values without loss. Throws `Error` if that would be too large.
    virtual row::Type type() const = 0;
    /// `reader`, which may be null, is the version of the schema that the job was written for.
    virtual std::unique_ptr<Plan> plan(Columns& columns, const WireType* reader) const = 0;
    /// Throws `Error` if no value of `type` could be written, or if a field would be lost.
    virtual std::unique_ptr<Encoder> encoder(const row::Type& type) const = 0;
    /// Appends one record as JSON. Throws `Fault`.
    virtual void write_json(Cursor& in, Array<char>& out) const = 0;
};

using WireTypePtr = std::shared_ptr<const WireType>;

/// The most places that a type derived from a schema may have. Named types can double them at every level.
inline constexpr std::size_t most_places = 100'000;

/// Counts one more place at this depth. Throws `Error` at either limit.
void count_place(std::size_t& places, std::size_t depth);

/// A record as it is, and any other type as the field `value`.
row::Type as_record(const row::Type& type);

/// Reads a record that fills `bytes`. Gives the fault of a bad one, whose row is then null.
std::optional<BadRecord> read_whole(Plan& plan, Columns& columns, std::string_view bytes, std::uint32_t row);

/// A record as JSON, or its bytes if they are damaged.
std::string show(const WireType& type, std::string_view bytes);

/// Appends a row to `out` for each value, with what `write` appends for it. A row for which that throws `Fault`, or
/// which is over the limit, is empty and a failure.
template <class Write>
void write_rows(std::size_t count, ByteRows& out, Failures& failures, Write write) {
    Array<char>& bytes = out.bytes();
    for (std::uint32_t row = 0; row < count; ++row) {
        const std::size_t begin = bytes.size();
        try {
            write(row, bytes);
            if (bytes.size() - begin > most_record_bytes) throw Fault("the record is over the limit of 64 MiB");
        } catch (const Fault& fault) {
            bytes.resize(begin);
            failures.push_back({row, fault.what()});
        }
        out.end_row();
    }
}

/// The text of a schema's file. Throws `Error`.
std::string read_schema_file(const std::string& path);

/// Whether it is a letter or `_`, and then letters, digits and `_`, as both formats ask of names.
bool is_identifier(std::string_view name);

}  // namespace keyline::format::binary
