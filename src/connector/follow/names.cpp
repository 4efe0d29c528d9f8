#include "connector/follow/names.hpp"

#include "connector/file_list.hpp"
#include "runtime/file_system.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

namespace keyline::connector::follow {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stamp_digits = "0123456789";

std::string_view without_compression(std::string_view path) {
    const std::string_view rest = path.substr(0, path.rfind('.'));
    std::string extension(path.substr(rest.size()));
    std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
    return extension == ".gz" || extension == ".zst" ? rest : path;
}

/// A number or a date, after its separator.
bool is_stamp(std::string_view text) {
    return text.find_first_of("._-") == 0 && text.find_first_of(stamp_digits) != std::string_view::npos &&
           text.find_first_not_of("0123456789._-:T") == std::string_view::npos;
}

}  // namespace

std::vector<Namesake> namesakes_of(std::string_view path) {
    const std::string_view plain = without_compression(path);
    const std::size_t name = path.rfind('/') + 1;
    const std::size_t extension = plain.rfind('.');
    std::vector<Namesake> found;
    for (std::size_t end = name + 1; end < path.size(); ++end) {
        if (std::isalnum(static_cast<unsigned char>(path[end])) != 0) continue;
        const std::string start(path.substr(0, end));
        found.push_back({start, is_stamp(plain.substr(std::min(end, plain.size()))) ? Namesake::Link::suffix
                                                                                    : Namesake::Link::loose});
        if (extension != std::string_view::npos && end < extension && is_stamp(plain.substr(end, extension - end)))
            found.push_back({start + std::string(plain.substr(extension)), Namesake::Link::infix});
    }
    return found;
}

bool is_compressed(std::string_view path) { return without_compression(path).size() != path.size(); }

bool is_foreign_archive(std::string_view path) {
    return path.ends_with(".bz2") || path.ends_with(".xz") || path.ends_with(".lz4") || path.ends_with(".zip");
}

bool is_infixed(std::string_view path, std::string_view origin) {
    return path != origin && std::ranges::any_of(namesakes_of(path), [&](const Namesake& namesake) {
               return namesake.path == origin && namesake.link == Namesake::Link::infix;
           });
}

/// logrotate counts up with age, and dates count down.
Age age_of(std::string_view path, std::int64_t modified) {
    const std::string_view plain = without_compression(path);
    const std::string number(plain.substr(plain.find_last_not_of(stamp_digits) + 1));
    const bool is_count = !number.empty() && number.size() <= 3 && plain[plain.size() - number.size() - 1] == '.';
    return {modified, is_count ? -std::stoi(number) : 0, natural_order_key(path)};
}

std::string whole_path(const std::string& path) {
    std::error_code failure;
    const fs::path folder = fs::weakly_canonical(fs::absolute(runtime::folder_of(path)), failure);
    return (failure ? fs::absolute(path) : folder / fs::path(path).filename()).lexically_normal();
}

std::string shown_path(const std::string& whole) {
    std::error_code ignored;
    const std::string near = fs::path(whole).lexically_proximate(fs::current_path(ignored));
    return near.starts_with("..") ? whole : near;
}

bool would_match(const std::string& address, const std::string& path) {
    std::string pattern;  // With braces as `fnmatch` spells them.
    int depth = 0;
    for (const char c : whole_path(address)) {
        const char mark = pattern.ends_with('\\') ? '\0' : c;
        if (mark == '{') {
            ++depth;
            pattern += "@(";
        } else if (depth != 0 && (mark == ',' || mark == '}')) {
            depth -= mark == '}' ? 1 : 0;
            pattern += mark == '}' ? ')' : '|';
        } else {
            pattern += c;
        }
    }
    return whole_path(address) == whole_path(path) ||
           fnmatch(pattern.c_str(), whole_path(path).c_str(), FNM_PATHNAME | FNM_PERIOD | FNM_EXTMATCH) == 0;
}

}  // namespace keyline::connector::follow
