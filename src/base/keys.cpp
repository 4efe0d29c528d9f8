#include <keyline/detail/keys.hpp>
#include <keyline/detail/ordered_bytes.hpp>

namespace keyline::detail {

void Keys::add(const Keys& from, std::size_t row) {
    if (are_words_) return own_words_.push_back(from.words()[row]);
    bytes_.push_back(from.bytes_[row]);
}

void Keys::add(std::string_view bytes) {
    if (are_words_) return own_words_.push_back(ordered::read_word(bytes));
    bytes_.push_back(bytes);
}

void Keys::write(std::size_t row, Array<char>& out) const {
    if (are_words_) return ordered::write_word(out, words()[row]);
    out.append(bytes_[row]);
}

}  // namespace keyline::detail
