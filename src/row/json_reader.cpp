#include "row/json_reader.hpp"

#include "row/json_node.hpp"
#include "row/json_token.hpp"

#include <fmt/core.h>
#include <simdjson.h>

namespace keyline::row {
namespace {

namespace ondemand = simdjson::ondemand;

/// Texts are parsed in groups of about this size, which with its index stays in the nearest cache.
constexpr std::size_t group_bytes = 12 << 10;
constexpr std::size_t group_padding = std::max(simdjson::SIMDJSON_PADDING, JsonKey::longest);

/// A key as it is written, from after its opening quote, and then its colon.
std::string_view up_to_value(ondemand::field& pair) {
    const char* const value = pair.value().raw_json_token().data();
    return {pair.key().raw(), value};
}

}  // namespace

/// Copies a group of texts into one array, so that simdjson indexes them in one call, and visits every value in it.
/// Each `bool` says whether the JSON was well formed. A value of the wrong type is noted, and the walk goes on.
class JsonReader::Walker {
public:
    Walker(const Type& type, const std::string& name, const Zone& zone, Loss loss) : root(type, name, zone, loss) {}

    void read_all(std::span<const std::string_view> texts, std::vector<JsonFault>& faults) {
        for (std::size_t row = 0; row < texts.size();) {
            std::size_t end = row;
            for (std::size_t bytes = 0; end < texts.size() && bytes < group_bytes; ++end)
                bytes += texts[end].size() + 1;
            // Whatever follows a malformed text in its group is read alone, and so cannot be taken for a part of it.
            for (row = read_group(texts, row, end, faults); row < end; ++row) {
                if (read_group(texts, row, row + 1, faults) != row) continue;
                root.set_null(row);
                faults.push_back(explain(texts[row], row));
            }
        }
    }

    JsonNode root;

private:
    struct Mismatch {
        const JsonNode* node = nullptr;
        std::string_view text;    // In the group.
        std::uint64_t after = 0;  // The number of the last object that began before it.
    };

    /// Returns the row of the first text that it could not read.
    std::size_t read_group(std::span<const std::string_view> texts, std::size_t row, std::size_t end,
                           std::vector<JsonFault>& faults) {
        const std::size_t size = join(texts.subspan(row, end - row));
        too_deep_ = false;
        text_begin_ = text_end_ = group_.data();
        ondemand::array all;
        error_ = parser_.iterate(group_.data(), size, group_.size()).get(document_);
        if (error_ != simdjson::SUCCESS || document_.get_array().get(all) != simdjson::SUCCESS) return row;
        for (auto element : all) {
            text_begin_ = text_end_ + 1;
            text_end_ = text_begin_ + texts[row].size();
            source_ = texts[row].data();
            mismatches_.clear();
            if (element.error() != simdjson::SUCCESS) break;
            ondemand::value& value = element.value_unsafe();
            const std::string_view token = value.raw_json_token();
            const bool is_record = *token.data() == '{' && root.column.kind() == Kind::record;
            if (!(is_record ? read_record(value, root, row, 0) : read_other(value, root, row, 0))) break;
            const char* const here = location();
            if ((here == token.data() ? here + token.size() : here) != text_end_) break;
            if (!mismatches_.empty()) refuse(row, faults);
            if (++row == end) break;
        }
        return row;
    }

    std::size_t join(std::span<const std::string_view> texts) {
        std::size_t size = 1;
        for (const std::string_view text : texts) size += text.size() + 1;
        group_.resize(size + group_padding);
        char* next = group_.data();
        for (const std::string_view text : texts) {
            *next = ',';
            next = std::copy(text.begin(), text.end(), next + 1);
        }
        group_[0] = '[';
        *next = ']';
        std::fill_n(next + 1, group_padding, ' ');
        has_escapes_ = std::memchr(group_.data(), '\\', size) != nullptr;
        return size;
    }

    /// The next token.
    const char* location() {
        const char* here = nullptr;
        return document_.current_location().get(here) == simdjson::SUCCESS ? here : group_.end();
    }

    /// The same bytes in the caller's text. A walk that has left that text is about to fail, and gets none.
    std::string_view in_source(std::string_view text) const {
        if (text.data() + text.size() > text_end_) return {};
        return {source_ + (text.data() - text_begin_), text.size()};
    }

    bool is_escaped(std::string_view token) const { return has_escapes_ && token.find('\\') != token.npos; }

    /// Reads digits and plain strings, which are most values, without a call.
    [[gnu::always_inline]] bool read(ondemand::value& value, JsonNode& node, std::size_t row, std::size_t depth) {
        const std::string_view token = value.raw_json_token();
        ColumnBuilder& column = node.column;
        if (*token.data() != '"') {
            if (has_no_leading_zero(token) && column.parse_digits(row, token)) return true;
        } else if (token.back() == '"' && column.kind() != Kind::json && !is_escaped(token)) {
            const std::string_view text(token.data() + 1, token.size() - 2);
            if (column.kind() == Kind::string) {
                column.set(row, in_source(text));
            } else if (!column.parse(row, text)) {
                mismatch(node, row, token);
            }
            return value.get_raw_json_string().error() == simdjson::SUCCESS;
        }
        return read_other(value, node, row, depth);
    }

    [[gnu::noinline]] bool read_other(ondemand::value& value, JsonNode& node, std::size_t row, std::size_t depth) {
        const std::string_view token = without_spaces(value.raw_json_token());
        ColumnBuilder& column = node.column;
        const char first = *token.data();
        if (first == '{' && column.kind() == Kind::record) return read_record(value, node, row, depth);
        if (first == '[' && column.kind() == Kind::list) return read_list(value, node, row, depth);
        if (token == "null" && (column.kind() != Kind::json || depth > 0)) {
            node.set_null(row);
            return true;
        }
        if (first == '{' || first == '[' || column.kind() == Kind::json)
            return read_whole(value, token, node, row, depth);
        // simdjson 3.0 checks and converts a float in one pass, but gets some wrong that have over 19 digits.
        const bool short_float = column.kind() == Kind::floating && token.size() <= 19;
        if (double number = 0; short_float && value.get_double().get(number) == simdjson::SUCCESS) {
            column.set(row, number);
            return true;
        }
        std::string_view text = token;
        if (first == '"' ? value.get_string().get(text) != simdjson::SUCCESS : !is_json_literal(token)) return false;
        if (column.kind() == Kind::string) text = first == '"' ? column.arena().copy(text) : in_source(token);
        if ((column.kind() == Kind::bytes && first != '"') || !column.parse(row, text)) mismatch(node, row, token);
        return true;
    }

    /// Keeps the value as JSON, or reports it all if that is not the type.
    bool read_whole(ondemand::value& value, std::string_view token, JsonNode& node, std::size_t row,
                    std::size_t depth) {
        if (!skip(value, depth)) return false;
        const bool nested = *token.data() == '{' || *token.data() == '[';
        const std::string_view text = nested ? without_spaces({&token.front(), location()}) : token;
        if (node.column.kind() != Kind::json) {
            mismatch(node, row, text);
            return true;
        }
        std::size_t size = text.size();
        minified_.resize(size + simdjson::SIMDJSON_PADDING);
        if (nested && simdjson::minify(text.data(), text.size(), minified_.data(), size) != simdjson::SUCCESS)
            return false;
        node.column.set(row,
                        size == text.size() ? in_source(text) : node.column.arena().copy({minified_.data(), size}));
        return true;
    }

    [[gnu::noinline]] bool read_record(ondemand::value& value, JsonNode& node, std::size_t row, std::size_t depth) {
        ondemand::object object;
        if (!may_nest(depth) || value.get_object().get(object) != simdjson::SUCCESS) return false;
        const std::uint64_t serial = ++objects_;
        std::size_t missing = node.children.size();
        JsonKey* key = &node.before_keys;
        for (auto entry : object) {
            if (entry.error() != simdjson::SUCCESS) return false;
            ondemand::field& pair = entry.value_unsafe();
            if (!key->next->is_at(pair.key().raw()) && !learn_next_key(pair, node, *key)) [[unlikely]] {
                return false;
            }
            key = key->next;
            if (JsonNode* const field = key->field; field == nullptr) {
                if (!skip(pair.value(), depth + 1)) return false;
            } else if (key->exact && field->set_by != serial) [[likely]] {
                field->set_by = serial;
                --missing;
                if (!read(pair.value(), *field, row, depth + 1)) return false;
            } else {
                missing -= field->set_by != serial ? 1 : 0;
                if (!read_rival(pair.value(), *field, key->exact, serial, row, depth + 1)) return false;
            }
        }
        for (std::size_t i = 0; missing != 0 && i < node.children.size(); ++i) {
            if (node.children[i]->set_by != serial) node.children[i]->set_null(row);
        }
        node.column.set_present(row);
        return true;
    }

    /// Reads a key that may share its field with another. An exact name beats a loose one; otherwise the last wins.
    [[gnu::noinline]] bool read_rival(ondemand::value& value, JsonNode& field, bool exact, std::uint64_t serial,
                                      std::size_t row, std::size_t depth) {
        if (field.set_by == serial) {
            if (!exact && field.set_loosely_by != serial) return skip(value, depth);
            std::erase_if(mismatches_,
                          [&](const Mismatch& old) { return old.after >= serial && field.holds(*old.node); });
        }
        field.set_by = serial;
        field.set_loosely_by = exact ? 0 : serial;
        return read(value, field, row, depth);
    }

    [[gnu::noinline]] static bool learn_next_key(ondemand::field& pair, JsonNode& node, JsonKey& previous) {
        std::swap(previous.next, previous.other_next);
        if (previous.next->is_at(pair.key().raw())) return true;
        std::string_view spelling = up_to_value(pair);
        spelling = spelling.substr(0, spelling.rfind('"') + 1);
        JsonKey* key = node.find_key(spelling);
        if (key == nullptr) {
            std::string_view name;
            if (pair.unescaped_key().get(name) != simdjson::SUCCESS) return false;
            key = node.add_key(spelling, name);
        }
        previous.next = key;
        return true;
    }

    bool read_list(ondemand::value& value, JsonNode& node, std::size_t row, std::size_t depth) {
        ondemand::array array;
        if (!may_nest(depth) || value.get_array().get(array) != simdjson::SUCCESS) return false;
        const std::uint32_t begin = node.elements;
        for (auto element : array) {
            if (element.error() != simdjson::SUCCESS) return false;
            if (!read(element.value_unsafe(), *node.children.front(), node.next_element(), depth + 1)) return false;
            ++node.elements;
        }
        node.column.set(row, ListRange{begin, node.elements - begin});
        return true;
    }

    /// Checks a value, which simdjson's own skipping does not.
    [[gnu::always_inline]] bool skip(ondemand::value& value, std::size_t depth) {
        const std::string_view token = value.raw_json_token();
        if (*token.data() == '"') {
            if (!is_escaped(token)) return value.get_raw_json_string().error() == simdjson::SUCCESS;
        } else if (std::int64_t number = 0; has_no_leading_zero(token) && words::parse_digits(token, number)) {
            return true;
        }
        return skip_other(value, depth);
    }

    [[gnu::noinline]] bool skip_other(ondemand::value& value, std::size_t depth) {
        const std::string_view token = without_spaces(value.raw_json_token());
        const bool is_object = *token.data() == '{';
        if (*token.data() == '"') return value.get_string().error() == simdjson::SUCCESS;
        if (!is_object && *token.data() != '[') return is_json_literal(token);
        if (!may_nest(depth)) return false;
        if (is_object) {
            ondemand::object object;
            if (value.get_object().get(object) != simdjson::SUCCESS) return false;
            for (auto entry : object) {
                if (entry.error() != simdjson::SUCCESS) return false;
                ondemand::field& pair = entry.value_unsafe();
                const bool escaped = is_escaped(up_to_value(pair));
                if ((escaped && pair.unescaped_key().error() != simdjson::SUCCESS) || !skip(pair.value(), depth + 1)) {
                    return false;
                }
            }
            return true;
        }
        ondemand::array array;
        if (value.get_array().get(array) != simdjson::SUCCESS) return false;
        for (auto element : array) {
            if (element.error() != simdjson::SUCCESS || !skip(element.value_unsafe(), depth + 1)) return false;
        }
        return true;
    }

    bool may_nest(std::size_t depth) {
        if (depth >= most_json_nesting) too_deep_ = true;
        return depth < most_json_nesting;
    }

    [[gnu::cold]] void mismatch(JsonNode& node, std::size_t row, std::string_view text) {
        node.set_null(row);
        mismatches_.push_back({&node, text, objects_});
    }

    [[gnu::cold]] void refuse(std::size_t row, std::vector<JsonFault>& faults) {
        const auto& [node, text, after] = mismatches_.front();
        const bool quoted = text.front() == '"';
        auto [reason, help] = node->column.misfit(node->path, quoted ? text.substr(1, text.size() - 2) : text, quoted);
        faults.push_back({static_cast<std::uint32_t>(row), false, std::move(reason), std::move(help), in_source(text)});
        root.set_null(row);
    }

    /// Says what is wrong with a text that has just failed alone.
    [[gnu::cold]] JsonFault explain(std::string_view text, std::size_t row) {
        JsonFault fault{.row = static_cast<std::uint32_t>(row), .malformed = true};
        const auto say = [&](std::string_view cause) { fault.reason = fmt::format("not valid JSON: {}", cause); };
        if (too_deep_) {
            fault.reason = fmt::format("the JSON is nested more than {} deep, which is the limit", most_json_nesting);
        } else if (!is_utf8(text)) {
            say("it is not UTF-8");
        } else if (error_ == simdjson::UNCLOSED_STRING) {
            say("a string is never closed");
        } else if (error_ == simdjson::UNESCAPED_CHARS) {
            say("a string holds a tab, a line break or another control character that is not escaped");
        } else if (error_ != simdjson::SUCCESS) {
            say(simdjson::error_message(error_));
        } else if (const char* const here = location(); here < text_begin_ || here >= text_end_) {
            say("it ends too early");
        } else {
            const std::string_view rest = text.substr(here - text_begin_);
            say(fmt::format("it goes wrong at or just before `{}`", excerpt(rest)));
            fault.culprit = rest.substr(0, 1);
        }
        return fault;
    }

    ondemand::parser parser_;
    ondemand::document document_;
    simdjson::error_code error_ = simdjson::SUCCESS;  // From indexing the group.
    Array<char> group_;
    Array<char> minified_;
    bool has_escapes_ = false;
    bool too_deep_ = false;
    std::uint64_t objects_ = 0;

    // The text being read: where it is in the group, where it came from, and its values that do not fit.
    const char* text_begin_ = nullptr;
    const char* text_end_ = nullptr;
    const char* source_ = nullptr;
    std::vector<Mismatch> mismatches_;
};

JsonReader::JsonReader(const Type& type, const std::string& name, const Zone& zone, Loss loss)
    : walker_(std::make_unique<Walker>(type, name, zone, loss)) {}

JsonReader::~JsonReader() = default;

VectorPtr JsonReader::read(std::span<const std::string_view> texts, std::span<const std::uint8_t> nulls,
                           const std::shared_ptr<const void>& owner, std::vector<JsonFault>& faults) {
    walker_->root.start(texts.size());
    if (nulls.empty()) {
        walker_->read_all(texts, faults);
    } else {
        std::vector<std::string_view> filled(texts.begin(), texts.end());
        for (std::size_t row = 0; row < texts.size(); ++row) filled[row] = nulls[row] != 0 ? "null" : texts[row];
        walker_->read_all(filled, faults);
        for (std::size_t row = 0; row < texts.size(); ++row) {
            if (nulls[row] != 0) walker_->root.set_null(row);
        }
    }
    return walker_->root.finish(texts.size(), owner);
}

std::vector<bool> JsonReader::fields_seen(std::optional<std::size_t> within) const {
    std::vector<bool> seen;
    for (const auto& field : (within ? *walker_->root.children[*within] : walker_->root).children)
        seen.push_back(field->seen);
    return seen;
}

bool is_utf8(std::string_view text) { return text.empty() || simdjson::validate_utf8(text.data(), text.size()); }

}  // namespace keyline::row
