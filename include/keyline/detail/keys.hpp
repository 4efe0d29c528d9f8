#pragma once

#include <keyline/detail/byte_rows.hpp>

#include <cstdint>
#include <span>

namespace keyline::detail {

/// The canonical keys of a batch: equal when the keys are, and sorting as they do. A key that is one number is a word,
/// which stands for its eight bytes, most significant first. Any other is bytes, as `ordered_bytes.hpp` writes them.
class Keys {
public:
    explicit Keys(bool are_words = false) : are_words_(are_words) {}

    bool are_words() const { return are_words_; }
    std::size_t size() const { return are_words_ ? words().size() : bytes_.size(); }
    std::span<const std::uint64_t> words() const {
        return borrowed_.empty() ? std::span<const std::uint64_t>(own_words_) : borrowed_;
    }
    const ByteRows& bytes() const { return bytes_; }

    /// Uses `words` where they are. They must outlive this.
    void borrow(std::span<const std::uint64_t> words) { borrowed_ = words; }
    Array<std::uint64_t>& own_words() { return own_words_; }
    ByteRows& bytes() { return bytes_; }

    /// Adds the key at `row` of keys of the same kind.
    void add(const Keys& from, std::size_t row);
    /// Adds a key from its bytes, and appends the bytes of one.
    void add(std::string_view bytes);
    void write(std::size_t row, Array<char>& out) const;

private:
    bool are_words_;
    std::span<const std::uint64_t> borrowed_;
    Array<std::uint64_t> own_words_;
    ByteRows bytes_;
};

}  // namespace keyline::detail
