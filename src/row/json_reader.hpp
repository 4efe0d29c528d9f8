#pragma once

#include "row/number_text.hpp"
#include "row/zone.hpp"

namespace keyline::row {

inline constexpr std::size_t most_json_nesting = 256;

/// A text that is not JSON, or holds a value that does not fit the type.
struct JsonFault {
    std::uint32_t row = 0;
    bool malformed = false;
    std::string reason;
    std::string help;
    std::string_view culprit;  // Within the text; empty if it is all of it.
};

/// Turns JSON texts into a vector of one type. It checks all of a text, also what the type leaves out.
/// It learns the order of keys, so keep it from batch to batch, on one thread at a time.
class JsonReader {
public:
    /// `name` is what messages call the value; empty if it is not a field.
    JsonReader(const Type& type, const std::string& name, const Zone& zone, Loss loss);
    ~JsonReader();

    /// One row per text, null where `nulls` (which may be empty) says so. A row with a fault is null too, and is
    /// appended to `faults`. Strings may point into the texts, and then keep `owner` alive.
    VectorPtr read(std::span<const std::string_view> texts, std::span<const std::uint8_t> nulls,
                   const std::shared_ptr<const void>& owner, std::vector<JsonFault>& faults);

    /// For each field of a record type, or of the record in its field `within`, whether any object so far had it.
    std::vector<bool> fields_seen(std::optional<std::size_t> within = std::nullopt) const;

private:
    class Walker;
    std::unique_ptr<Walker> walker_;
};

bool is_utf8(std::string_view text);

}  // namespace keyline::row
