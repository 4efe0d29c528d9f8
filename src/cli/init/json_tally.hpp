#pragma once

#include "cli/init/draft.hpp"

namespace keyline::cli::init {

using Texts = std::vector<std::string_view>;

/// Those that the JSON reader takes for objects.
Texts json_objects(std::span<const std::string_view> texts);

/// The fields of JSON objects, at every depth.
class JsonTally {
public:
    JsonTally();
    ~JsonTally();

    /// They must come from `json_objects`.
    void add(std::span<const std::string_view> objects);
    /// A record type, perhaps with no fields. It gives the draft its notes and times.
    row::Type conclude(Draft& draft) const;

private:
    struct Walker;
    std::unique_ptr<Walker> walker_;
};

}  // namespace keyline::cli::init
