#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace keyline::job {

struct Addresses;
struct YamlNode;

/// One source, step or sink of a job as its file describes it, for drawing. Its text has no value from the environment.
struct Box {
    enum class Role : std::uint8_t { source, step, sink };

    Role role;
    /// As its state is named. A stream with no steps has one box, which has the stream's name.
    std::string name;
    /// Empty unless it is a step.
    std::string stream;
    /// Its address, or its verb, argument and options.
    std::vector<std::string> lines;
    /// The boxes that it reads, which may come later. The other side of a join or a lookup is the last.
    std::vector<std::size_t> inputs;
};

/// In the order of the file, with the steps of each stream together. `root` is that of a job that has been checked.
std::vector<Box> outline(const YamlNode& root, const Addresses& addresses);

}  // namespace keyline::job
