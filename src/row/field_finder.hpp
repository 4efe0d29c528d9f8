#pragma once

#include "row/type.hpp"

#include <map>

namespace keyline::row {

/// Matches the names in data with a record type's fields: exactly, else ignoring case and outer spaces.
class FieldFinder {
public:
    struct Match {
        std::size_t field;
        bool exact;
    };

    explicit FieldFinder(const Type& record);

    std::optional<Match> find(std::string_view name) const;

private:
    std::map<std::string, std::size_t, std::less<>> exact_;
    std::map<std::string, std::size_t> folded_;
};

}  // namespace keyline::row
