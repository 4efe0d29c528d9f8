#pragma once

#include <map>
#include <string>
#include <vector>

namespace keyline::job {

struct Addresses;
struct YamlNode;

/// What a drawing shows of a source, step or sink. It has no value from the environment.
struct Caption {
    /// Empty unless it is a step.
    std::string stream;
    /// Its name and address, or its verb, argument and options.
    std::vector<std::string> lines;
};
/// By the names of the graph's steps.
using Captions = std::map<std::string, Caption>;

/// `root` is that of a job that has been checked.
Captions captions_of(const YamlNode& root, const Addresses& addresses);

}  // namespace keyline::job
