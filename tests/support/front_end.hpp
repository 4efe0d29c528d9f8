#pragma once

#include "dataflow/building.hpp"
#include "support/program.hpp"

#include <optional>

namespace keyline::testing {

inline constexpr const char* input_name = "input.txt";
inline constexpr const char* rejects_name = "rejects.jsonl";

/// A source of the records, which must outlive the graph, and a sink that writes each as `line_of` does.
detail::NodeId add_records(detail::Graph& graph, const std::vector<Record>& records, Program::KeyForm form);
void add_lines(detail::Graph& graph, detail::NodeId input, const std::string& name, const std::string& folder = "");

/// What the file must hold for a program that reads one.
std::string input_text(const Program& program);

/// The program as a graph whose files lie under `folder`, which is empty or ends in a slash. It refers to the program.
std::shared_ptr<detail::Graph> build_graph(const Program& program, const std::string& folder = "");

/// What a run has written, in the form that `plain_loop` gives.
Outputs read_outputs(const Outputs& expected,
                     const std::function<std::optional<std::string>(const std::string& name)>& read);

}  // namespace keyline::testing
