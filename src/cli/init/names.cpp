#include "cli/init/names.hpp"

#include <absl/strings/ascii.h>

#include <string>

namespace keyline::cli::init {
namespace {

/// `words` has a space on either side of each. Those of a name end at anything but a letter, and at a capital.
bool has_word_among(std::string_view name, std::string_view words) {
    std::string word = " ";
    for (std::size_t at = 0; at <= name.size(); ++at) {
        const char c = at < name.size() ? name[at] : ' ';
        const bool is_letter = absl::ascii_isalpha(c) || !absl::ascii_isascii(c);
        if (!is_letter || (at > 0 && absl::ascii_isupper(c) && absl::ascii_islower(name[at - 1]))) {
            if (words.find(word + ' ') != words.npos) return true;
            word = " ";
        }
        if (is_letter) word += absl::ascii_tolower(c);
    }
    return false;
}

}  // namespace

bool suggests_time(std::string_view name) {
    return has_word_among(name, " time timestamp ts t date datetime day datum epoch at when created updated unix utc ");
}

bool suggests_other_time(std::string_view name) {
    return has_word_among(name, " birth birthday birthdate born dob expires expiry expiration due deadline end until ");
}

bool suggests_money(std::string_view name) {
    return has_word_among(name,
                          " price amount cost total subtotal fee fare tip tax balance revenue salary discount payment "
                          "profit sales usd eur gbp ");
}

bool suggests_code(std::string_view name) {
    return has_word_among(name,
                          " phone telephone tel fax msisdn zip zipcode postcode postal plz isbn ean upc gtin iban "
                          "imei ssn version ");
}

}  // namespace keyline::cli::init
