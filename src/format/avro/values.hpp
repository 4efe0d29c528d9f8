#pragma once

#include "format/avro/schema.hpp"

/// Values read and written by their schema alone, without a plan. All of these throw `Fault`.
namespace keyline::format::avro {

inline std::string_view read_bytes(Cursor& in) { return in.bytes(in.small_zigzag()); }

inline void write_bytes(Array<char>& out, std::string_view bytes) {
    binary::write_zigzag(out, std::ssize(bytes));
    out.append(bytes);
}

/// The index of a branch or a symbol.
inline std::size_t read_index(Cursor& in, std::size_t count) {
    const auto index = static_cast<std::size_t>(in.small_zigzag());
    if (index >= count) binary::damaged("a union or an enum has no such choice");
    return index;
}

/// Walks one record, and keeps it within the limits.
class Walker {
public:
    explicit Walker(row::Zone zone = {}) : zone_(std::move(zone)) {}

    void start_record() { empty_elements_ = 0; }
    std::size_t empty_elements() const { return empty_elements_; }

    /// The number of elements in the next block of an array or a map; 0 at its end.
    std::size_t read_count(const Node& element, Cursor& in);
    /// Its text lies in the input or the schema, or else is good until the next call.
    Scalar read_scalar(const Node& node, Cursor& in);
    void skip(const Node& node, Cursor& in, std::size_t depth = 0);
    /// A union is its value alone, and logical types are as JSON output has them.
    void write_json(const Node& node, Cursor& in, Array<char>& out, std::size_t depth = 0);

private:
    Scalar read_plain(const Node& node, Cursor& in);

    row::Zone zone_;
    std::size_t empty_elements_ = 0;
    std::string uuid_;
};

/// Converts the value to what the node holds. `path` is for messages.
void write_scalar(const Node& node, Scalar value, std::string_view path, Array<char>& out);

/// JSON as a job has it, or as a schema spells a default: bytes as code points, and logical types by their form.
enum class Spelling : std::uint8_t { data, fallback };

void write_from_json(const Node& node, const Json& json, Spelling spelling, std::string_view path, Array<char>& out,
                     std::size_t depth = 0);

/// What is written for a field that has no value: its default, or else null. Throws if it has neither.
void write_absent(const Field& field, std::string_view path, Array<char>& out, std::size_t depth = 0);

enum class Fit : std::uint8_t { exact, close, converted, none };

/// The indexes of a union's branches that may take a value, in the order in which to try them.
std::vector<std::size_t> best_branches(const Node& choice, const std::function<Fit(const Node&)>& fit_of);

/// Writes the first of a union's branches for which `write` does not throw.
template <class Branches, class Write>
void write_first_that_fits(const Branches& indexes, Array<char>& out, Write write) {
    const std::size_t begin = out.size();
    for (std::size_t i = 0;; ++i) {
        try {
            binary::write_zigzag(out, static_cast<std::int64_t>(indexes[i]));
            return write(i);
        } catch (const Fault&) {
            if (i + 1 == indexes.size()) throw;
            out.resize(begin);
        }
    }
}

}  // namespace keyline::format::avro
