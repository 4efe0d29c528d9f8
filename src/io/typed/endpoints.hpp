#pragma once

#include "io/endpoints.hpp"
#include "io/typed/rows.hpp"

/// What a program's `read` or `write` comes to, for streams and tables alike.
namespace keyline::io {

using detail::ColumnDescription;

/// The objects of a column, one after another.
class ObjectsIn {
public:
    ObjectsIn() = default;
    ObjectsIn(const ColumnDescription& description, Column& column)
        : first_(static_cast<char*>(description.objects(column))), size_(description.type.size) {}
    void* operator[](std::size_t row) const { return first_ + row * size_; }
    Array<Part> parts(std::size_t rows) const;

private:
    char* first_ = nullptr;
    std::size_t size_ = 0;
};

struct Reading {
    /// Throws `Error` if the formats do not suit the types.
    Reading(const detail::Address& address, const detail::Spelling& spelling,
            std::optional<ColumnDescription> key_column, ColumnDescription value_column);

    /// Replaces the columns that the source gives by those of objects. Any thread may call it.
    void make_objects(Records& in, Failures& failures) const;
    /// Gives what has been read a watermark, if it has the timestamps of a topic or the arrival times of a socket.
    detail::Link timed(const detail::Link& records) const;

    SourceSpec source;
    std::optional<Duration> max_delay;
    /// If they are records, their fields are the first of the schema.
    ColumnDescription values;
    std::optional<ColumnDescription> keys;
    /// Of the schema. Unset if the keys are those of the messages.
    std::optional<std::size_t> key_field;
};

/// How objects become the rows that a sink takes.
class Writing {
public:
    /// Throws `Error` if the formats do not suit the types.
    Writing(const detail::Address& address, const detail::Spelling& spelling, std::optional<ColumnDescription> keys,
            Description values);

    /// Rows from values, which may be null, and from the keys of `records` if those go into a field.
    row::VectorPtr rows(std::span<const Part> values, const Records& records, Failures& failures) const;
    /// Replaces the records' values by `rows`, and their keys by those that the sink takes. Puts `failures` in order.
    void hand_over(row::VectorPtr rows, Records& records, Failures& failures) const;

    const SinkSpec& sink() const { return sink_; }
    /// Adds a step that does so, and the sink.
    detail::Link add(const detail::Link& input, detail::Factory<detail::Logic> make) const;

private:
    SinkSpec sink_;
    Description values_;
    row::Type value_type_;
    std::optional<ColumnDescription> keys_;  // Unset if they are not written.
    bool has_key_field_;
};

}  // namespace keyline::io
