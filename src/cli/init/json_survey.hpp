#pragma once

#include "cli/init/json_tally.hpp"

namespace keyline::cli::init {

/// Whether most of these are JSON objects.
bool are_mostly_objects(const Texts& texts);

/// Finds the schema of JSON values, and whether they are Debezium's events.
class JsonSurvey {
public:
    /// `first` are some values from the start, which have to be added too. `has_keys` if each comes with its own.
    JsonSurvey(Draft& draft, const Texts& first, bool has_keys);

    void add(const Texts& values);
    /// Throws `Error` if there is no field.
    void conclude();

private:
    Draft& draft_;
    JsonTally tally_;
    std::string connect_schema_;  // The last that an event had.
};

}  // namespace keyline::cli::init
