#include "format/json_framer.hpp"

#include "format/byte_finder.hpp"
#include "format/lines.hpp"
#include "row/number_text.hpp"

#include <algorithm>

namespace keyline::format {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view blanks = " \t\r\n";

enum class Shape : std::uint8_t {
    lines,
    run_on,  // Several objects on a line.
    spread,  // An array, or objects that span lines.
};

/// Finds where one value ends, as its bytes arrive. It checks nothing, but stops a broken value from running into the
/// next: a string ends with its line, and so does an object if the next line opens another where a key belongs.
class ValueEnd {
public:
    /// `text` starts with the value. Returns its size, or `none` if it goes on.
    std::size_t find(std::string_view text, Shape shape) {
        ByteFinder<8> marks(text, searched_, {'"', '\\', '{', '}', '[', ']', ',', '\n'});
        for (std::size_t at = marks.next(); at < text.size(); at = marks.next()) {
            const char mark = text[at];
            if (mark == '\n') {
                if (open_.empty() || shape != Shape::spread) return at;
                in_string_ = false;
            } else if (in_string_) {
                if (at == escaped_) continue;
                if (mark == '\\') escaped_ = at + 1;
                in_string_ = mark != '"';
            } else if (mark == '"') {
                in_string_ = true;
            } else if (mark == '{' || mark == '[') {
                if (mark == '{' && starts_another(text.substr(0, at))) return at;
                open_ += mark;
            } else if (open_.empty()) {
                if (at != 0 && mark != '\\') return at;
            } else if (mark == '}' || mark == ']') {
                open_.pop_back();
                if (open_.empty()) return at + 1;
            }
        }
        searched_ = text.size();
        return none;
    }

    bool in_string() const { return in_string_; }
    bool in_list() const { return open_.ends_with('['); }

private:
    bool starts_another(std::string_view before) const {
        if (!open_.ends_with('{')) return false;
        const std::size_t last = before.find_last_not_of(blanks);
        return before[last] != ':' && before.find('\n', last) != none;
    }

    std::size_t searched_ = 0;
    std::size_t escaped_ = none;
    bool in_string_ = false;
    std::string open_;
};

/// `text` starts with an object, after a line that left a list open. Only what follows the object tells whether it is
/// an element, as in GeoJSON, or the record after a broken one.
std::optional<Shape> shape_after_open_list(std::string_view text) {
    const std::size_t next = text.find_first_not_of(blanks, ValueEnd().find(text, Shape::lines));
    if (next == none) return std::nullopt;
    return text[next] == ',' || text[next] == ']' ? Shape::spread : Shape::lines;
}

/// The shape of input that starts with `{`. A broken first line must not pass for the start of a longer object.
std::optional<Shape> shape_of_objects(std::string_view text) {
    const std::size_t line_end = text.find('\n');
    const std::string_view line = text.substr(0, line_end);
    ValueEnd first;
    if (const std::size_t size = first.find(line, Shape::lines); size != none) {
        const std::size_t next = line.find_first_not_of(blanks, size);
        if (next != none) return line[next] == '{' ? Shape::run_on : Shape::lines;
        return line_end == none ? std::nullopt : std::optional(Shape::lines);
    }
    if (line_end != none && first.in_string()) return Shape::lines;
    const std::size_t next = text.find_first_not_of(blanks, line_end);
    if (next == none) return std::nullopt;
    const char last = row::trimmed(line).back();
    const bool indented_value = (last == '[' || last == ':') && text[next - 1] != '\n';
    if (indented_value || text[next] == '"' || text[next] == '}' || text[next] == ',') return Shape::spread;
    const bool may_be_element = first.in_list() && (last == '[' || last == ',') && text[next] == '{';
    return may_be_element ? shape_after_open_list(text.substr(next)) : Shape::lines;
}

/// Empty until there is enough to tell.
std::optional<Shape> shape_of(std::string_view text) {
    const std::size_t first = text.find_first_not_of(blanks);
    if (first == none) return std::nullopt;
    if (text[first] == '{') return shape_of_objects(text.substr(first));
    if (text[first] != '[') return Shape::lines;
    const std::size_t next = text.find_first_not_of(" \t\r", first + 1);
    if (next == none) return std::nullopt;
    return text[next] == '{' || text[next] == ']' || text[next] == '\n' ? Shape::spread : Shape::lines;
}

class JsonFramer final : public LineFramer {
    Frame cut_text(std::string_view bytes, bool at_end) override {
        if (!shape_) shape_ = shape_of(bytes.substr(0, most_probed_bytes));
        if (!shape_ && !at_end && bytes.size() < most_probed_bytes) return {};
        if (!shape_) shape_ = Shape::lines;
        return shape_ == Shape::lines ? LineFramer::cut_text(bytes, at_end) : cut_values(bytes, at_end);
    }

    std::string save_text() const override { return {static_cast<char>(*shape_), static_cast<char>(in_array_)}; }

    void restore_text(std::string_view saved) override {
        shape_ = stored::read_fixed<Shape>(saved);
        in_array_ = stored::read_fixed<char>(saved) != 0;
    }

    Frame cut_values(std::string_view bytes, bool at_end) {
        auto layout = std::make_shared<JsonLayout>();
        std::size_t begin = skip_between(bytes, 0);
        while (begin < bytes.size()) {
            const std::string_view rest = bytes.substr(begin);
            std::size_t size = value_end_.find(rest, *shape_);
            if (size == none && !at_end) break;
            if (size == none) {
                size = rest.size();
                in_array_ = false;  // The bad record tells of the cut.
            }
            layout->records.push_back(span_between(begin, begin + rest.find_last_not_of(blanks, size - 1) + 1));
            value_end_ = {};
            begin = skip_between(bytes, begin + size);
        }
        if (at_end && in_array_) throw Error("the JSON array is never closed, so the input is cut short");
        return {.end = begin, .layout = std::move(layout)};
    }

    /// Steps over what lies between records.
    std::size_t skip_between(std::string_view bytes, std::size_t at) {
        for (; at < bytes.size(); ++at) {
            if (shape_ == Shape::spread && bytes[at] == (in_array_ ? ']' : '[')) {
                in_array_ = !in_array_;
            } else if (bytes[at] != ',' && !row::is_space(bytes[at])) {
                break;
            }
        }
        return at;
    }

    std::optional<Shape> shape_;
    bool in_array_ = false;
    ValueEnd value_end_;  // Of the record that the next bytes start with.
};

}  // namespace

std::unique_ptr<Framer> json_framer() { return std::make_unique<JsonFramer>(); }

}  // namespace keyline::format
