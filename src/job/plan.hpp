#pragma once

#include "job/flow/step.hpp"
#include "job/functions/functions.hpp"
#include "job/job.hpp"
#include "job/views/live_tables.hpp"

#include <map>

namespace keyline::job {

/// A job's sources, steps, merges and sinks, each checked against what flows into it.
class Plan {
public:
    /// `root` has had its entries checked. Throws `Error`.
    Plan(const YamlNode& root, const Addresses& addresses, bool rejects);

    /// Sources and streams, each after those that it reads.
    std::vector<StreamType> stream_types() const;

    const std::vector<std::string>& sink_addresses() const { return sink_addresses_; }

    /// Throws `Error` if a step calls a C++ function, and this program has none.
    void require_functions() const;

    /// Adds all that some sink reads, directly or not. The plan must outlive the graph. Throws `Error`.
    void build(detail::Graph& graph, std::vector<std::string>& warnings) const;
    /// What can be read by key while the graph that has been built runs.
    LiveTables live_tables(const detail::Graph& graph) const;

private:
    struct Stage {
        std::unique_ptr<Step> step;
        std::vector<std::size_t> inputs;  // Earlier stages.
        bool is_sink = false;
        /// Some of its records come from the network, and are set aside if they are bad, whatever `on_error` says.
        bool has_clients = false;
        bool expires = false;  // It has a `ttl`.
        std::string text;      // Of a step, in no form that is meant to be read.
        /// As metrics show it. What only the plan has added, such as a merge, has no name.
        std::string name{};
        std::string kind{};
        const YamlNode* stream = nullptr;  // Whose step it is.
    };
    struct Named {
        const YamlNode* entry;
        std::size_t stage;
    };

    std::size_t add(std::unique_ptr<Step> step, std::vector<std::size_t> inputs);
    /// Gives the stage back.
    std::size_t label(std::size_t stage, std::string name, std::string_view kind);
    /// Gives a fixed table as a stream, and any other stage as it is.
    std::size_t as_stream(std::size_t stage, const std::string& reader);
    std::size_t add_from(const YamlNode& owner);
    std::size_t add_step(const YamlNode& step, const YamlNode& stream, std::size_t input);
    std::size_t resolve(const YamlNode& name);
    void add_sink(const YamlNode& sink, const Addresses& addresses);
    bool answers_requests(const YamlNode& sink, const Addresses& addresses) const;
    std::size_t add_stream(const YamlNode& stream);
    std::string claim_name(const YamlNode& step, const YamlNode& stream);
    void claim(const YamlNode& where, const std::string& name);
    void follow_table(const Stage& stage, const Wiring& wiring, std::size_t first_node, Flow& output) const;
    /// Lists a stage that has been built, and gives the steps whose records it emits.
    static std::vector<std::size_t> list_step(const Stage& stage, const std::vector<std::vector<std::size_t>>& steps_of,
                                              std::size_t first_node, detail::NodeId output, detail::Graph& graph);
    std::optional<LiveTable> rows_of(const detail::Graph& graph, std::size_t stage) const;
    std::optional<LiveTable> rows_or_state_of(const detail::Graph& graph, std::size_t stage) const;
    std::optional<LiveTable> table_called(const detail::Graph& graph, const Named& named) const;
    const Shape& shape_of(std::size_t stage) const { return stages_[stage].step->shape(); }

    const YamlNode& root_;
    Types types_;
    std::vector<Function> functions_;
    const YamlNode* first_call_ = nullptr;
    bool rejects_;
    std::vector<std::string> sink_addresses_;
    std::vector<Stage> stages_;
    std::vector<Named> named_;
    std::vector<const YamlNode*> open_streams_;       // Those whose inputs are being added.
    std::map<std::string, const YamlNode*> claimed_;  // The names under which something may be saved.
};

}  // namespace keyline::job
