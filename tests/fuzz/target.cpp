#include "fuzz/target.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>

namespace keyline::fuzz {

void require(bool holds, std::string_view property) {
    if (!holds) throw std::logic_error("it does not hold that " + std::string(property));
}

void require_same(std::string_view a, std::string_view b, std::string_view property) {
    if (a == b) return;
    constexpr std::size_t shown = 300;
    const std::size_t first = std::ranges::mismatch(a, b).in1 - a.begin();
    std::string message(property);
    for (const std::string_view text : {a, b}) {
        message.append("\n---\n").append(text.substr(first - std::min(first, shown), 2 * shown));
    }
    std::ranges::replace(message, '\0', '@');
    require(false, message);
}

std::size_t take_choice(std::string_view& input, std::size_t count) {
    if (input.empty()) return 0;
    const auto byte = static_cast<unsigned char>(input.front());
    input.remove_prefix(1);
    return byte % count;
}

std::string_view take_until(std::string_view& input, std::string_view end) {
    const std::string_view part = input.substr(0, input.find(end));
    input.remove_prefix(std::min(part.size() + end.size(), input.size()));
    return part;
}

std::string read_file(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    require(file.is_open(), path + " can be read");
    return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::string> files_under(const std::string& folder, std::string_view ending) {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file() && entry.path().native().ends_with(ending)) paths.push_back(entry.path());
    }
    std::ranges::sort(paths);
    return paths;
}

}  // namespace keyline::fuzz
