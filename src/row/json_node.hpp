#pragma once

#include "row/column_builder.hpp"
#include "row/field_finder.hpp"

#include <unordered_map>

namespace keyline::row {

struct JsonNode;

/// A key that the objects at one place have had. Objects mostly repeat their keys in the same order, so each key
/// remembers the one that followed it, and a right guess costs two comparisons.
class JsonKey {
public:
    /// A comparison may read this far from the start of a key.
    static constexpr std::size_t longest = 64;

    /// One that matches nothing.
    JsonKey() = default;
    /// `spelling` is as in the text, with the closing quote.
    explicit JsonKey(std::string_view spelling);

    [[gnu::always_inline]] bool is_at(const char* text) const {
        if ((((words::load(text) & masks_[0]) ^ words_[0]) | ((words::load(text + 8) & masks_[1]) ^ words_[1])) != 0) {
            return false;
        }
        return spelling_.size() <= sizeof words_ || std::memcmp(text, spelling_.data(), spelling_.size()) == 0;
    }
    std::string_view spelling() const { return spelling_; }

    JsonKey* next = this;
    JsonKey* other_next = this;  // The second guess, for where a key comes and goes.
    JsonNode* field = nullptr;   // Null if it is not declared.
    bool exact = false;

private:
    words::Word words_[2] = {1, 1};
    words::Word masks_[2] = {0, 0};
    std::string spelling_;
};

/// One place in a type, with the column that JSON values at that place go to.
struct JsonNode {
    JsonNode(const Type& type, std::string path, const Zone& zone, Loss loss);

    void start(std::size_t rows);
    void grow(std::size_t rows);
    /// Makes room for one more element of a list, and returns its row.
    std::size_t next_element();
    void set_null(std::size_t row);
    VectorPtr finish(std::size_t rows, const std::shared_ptr<const void>& owner);

    /// Whether `other` is this place or lies within it.
    bool holds(const JsonNode& other) const;

    /// Null if this spelling is new.
    JsonKey* find_key(std::string_view spelling);
    JsonKey* add_key(std::string_view spelling, std::string_view name);

    ColumnBuilder column;
    std::vector<std::unique_ptr<JsonNode>> children;
    std::string path;
    std::uint32_t elements = 0;  // Of a list: the rows of its child.
    JsonKey before_keys;         // Its `next` is the first key.

    /// As a field: the number of the last object that had it, and of the last that gave it by a loose name.
    std::uint64_t set_by = 0;
    std::uint64_t set_loosely_by = 0;
    bool seen = false;

private:
    FieldFinder finder_;
    std::unordered_map<std::string_view, std::unique_ptr<JsonKey>> keys_;
    JsonKey passing_key_;  // Stands for any key that is not remembered.
};

}  // namespace keyline::row
