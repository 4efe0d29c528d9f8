#pragma once

#include <keyline/error.hpp>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace keyline::fuzz {

using Seeds = std::vector<std::string>;

/// A parser, with what has to hold of it on any input.
struct Target {
    std::string_view name;
    /// Throws, or trips a sanitizer or a check, if the input shows a fault. It uses no socket.
    void (*run)(std::string_view input);
    /// Inputs to start from. It reads the project's files from the current folder.
    Seeds (*seeds)();
};

extern const Target job_target, expression_target, csv_target, framing_target, time_target, avro_target,
    registry_target, state_target;

inline const Target* const all_targets[] = {&job_target,  &expression_target, &csv_target,      &framing_target,
                                            &time_target, &avro_target,       &registry_target, &state_target};

/// These throw what is no `Error`, and so cannot be taken for the refusal of bad input.
void require(bool holds, std::string_view property);
void require_same(std::string_view a, std::string_view b, std::string_view property);

/// Runs `work`, and gives the message if it refuses its input.
template <class Work>
std::string refusal_of(Work work) {
    try {
        work();
        return {};
    } catch (const Error& error) {
        return error.what();
    }
}

// These take their part off the front of an input.
/// A number below `count`, from one byte.
std::size_t take_choice(std::string_view& input, std::size_t count = 256);
std::string_view take_until(std::string_view& input, std::string_view end);

/// A copy with nothing behind it, so that a sanitizer sees any read past its end.
class ExactText {
public:
    explicit ExactText(std::string_view text) : bytes_(text.begin(), text.end()) {}
    operator std::string_view() const { return {bytes_.data(), bytes_.size()}; }

private:
    std::vector<char> bytes_;
};

std::string read_file(const std::string& path);
/// The files in and below a folder whose names end so, in order.
std::vector<std::string> files_under(const std::string& folder, std::string_view ending = {});

}  // namespace keyline::fuzz
