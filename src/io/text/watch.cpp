#include "io/text/watch.hpp"

#include "format/csv_header.hpp"
#include "format/footer.hpp"
#include "format/formats.hpp"
#include "row/accents.hpp"

#include <fmt/core.h>

namespace keyline::io {
namespace {

constexpr std::size_t bytes_searched_for_accents = 4096;

std::string place_in(const connector::Piece& piece, std::string_view file, std::size_t at) {
    return fmt::format("{}:{}", file, piece.line + connector::count_line_feeds(piece.text.substr(0, at)));
}

}  // namespace

TextWatch::TextWatch(const format::Options& format)
    : is_text_(format::format_named(format.type).records == format::Format::text_lines),
      is_csv_(format.type == "csv") {}

void TextWatch::see(const connector::Piece& piece, std::string_view file) {
    if (!is_text_) return;
    const std::lock_guard lock(mutex_);
    if (is_csv_ && piece.layout != nullptr) see_last_row(piece, file);
    if (!accents_.empty()) return;
    const std::size_t accent = row::find_loose_accent(piece.text.substr(0, bytes_searched_for_accents));
    if (accent == std::string_view::npos) return;
    accents_ = fmt::format("{}: {}; compare and group such text by `nfc_normalize(FIELD)`",
                           place_in(piece, file, accent), row::loose_accent_warning);
}

void TextWatch::see_last_row(const connector::Piece& piece, std::string_view file) {
    const auto& layout = static_cast<const format::CsvLayout&>(*piece.layout);
    const std::size_t last = piece.text.find_last_not_of(std::string{layout.separator, ' ', '\t', '\r', '\n'});
    if (last == std::string_view::npos || layout.width == 1) return;
    const std::size_t begin = piece.text.find_last_of("\r\n", last) + 1;
    const std::string_view kind = format::footer_kind(piece.text.substr(begin, last + 1 - begin), layout.separator);
    if (const auto earlier = footers_.find(file); earlier != footers_.end()) footers_.erase(earlier);
    if (kind.empty()) return;
    footers_.emplace(file,
                     fmt::format("{}: the last row looks like {}; unless it is a record, remove it or `filter` it",
                                 place_in(piece, file, begin), kind));
}

void TextWatch::report(Summary& summary) const {
    const std::lock_guard lock(mutex_);
    for (const auto& [file, warning] : footers_) summary.warnings.push_back(warning);
    if (!accents_.empty()) summary.warnings.push_back(accents_);
}

}  // namespace keyline::io
