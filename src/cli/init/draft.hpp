#pragma once

#include "io/endpoints.hpp"

#include <map>

/// `keyline init`: from a sample of some data to a job that reads it.
namespace keyline::cli::init {

/// The names that lead to a field. The elements of a list have the list's own.
using Path = std::vector<std::string>;

/// What one field seems to hold.
struct Guess {
    row::Type type;
    std::string note;
    /// An expression for the time that it tells, with `{}` for the field. Empty if it tells none.
    std::string time;
};

struct TimeField {
    Path path;
    Guess guess;
    bool has_nulls = false;
};

/// All that the job will say.
struct Draft {
    /// Keeps the note and the time of a field, and gives its type.
    row::Type adopt(const Path& path, const Guess& guess, bool is_in_list = false);
    void set_schema(const row::Type& type) { source.schema.declared = source.schema.carried = type; }
    /// For a type that the data states itself.
    void adopt_schema(const row::Type& type);

    /// These take what the readers make of the sample under the finished `source`.
    void count(const Records& good);
    void count_bad(const std::string& place, const std::string& reason);

    /// The likeliest. Null if there is none.
    const TimeField* time() const;

    io::SourceSpec source;
    std::string registry;
    std::vector<std::string> key;  // The fields that identify a row of a table.
    std::vector<std::string> notes;
    std::map<Path, std::string> field_notes;
    std::vector<TimeField> times;

    bool is_whole = true;  // The sample is all of the input.
    std::uint64_t records = 0;
    std::uint64_t bad_records = 0;
    std::string first_fault;
};

/// From paths and patterns, or `-`. `encoding` is empty if it is to be found. Throws `Error`.
Draft draft_for_files(const std::vector<std::string>& addresses, const std::string& encoding);
/// `registry` is empty if there is none. Throws `Error`.
Draft draft_for_topic(const std::string& address, const std::string& registry,
                      const connector::kafka::Properties& properties);

std::string job_text(const Draft& draft);

}  // namespace keyline::cli::init
