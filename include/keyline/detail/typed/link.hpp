#pragma once

#include <keyline/detail/embedding.hpp>
#include <keyline/detail/internals.hpp>
#include <keyline/time.hpp>

// The part of the typed handles that needs no types.
namespace keyline::detail {

/// What a stream knows about time, from least to most.
enum class Timing : std::uint8_t {
    mixed,  // Only some of its records have times.
    none,
    times,
    watermark,
};

/// Of a stream that has the records of both.
Timing least_timing(Timing one, Timing other);

/// A keyed node that is added to the graph only with the next one, as it may yet turn out to be needless.
struct DeferredNode {
    NodeId input = 0;
    KeyedSpec spec;
    std::optional<std::string> name{};
    std::optional<NodeId> added{};
};

class InputQueue;

/// A job that is being built, and once it has been started, is fixed.
class Plan {
public:
    explicit Plan(std::string job_name);

    /// Throws `Error` if the job has been started.
    Graph& edit();
    std::shared_ptr<const Graph> start();
    bool is(const Graph* graph) const { return graph == graph_.get(); }

    std::shared_ptr<DeferredNode> deferred;
    std::vector<std::shared_ptr<InputQueue>> inputs;

private:
    std::shared_ptr<Graph> graph_;
    bool is_started_ = false;
};

/// The output of a node. Its methods add a node that reads it, and throw `Error` if that is not possible.
struct Link {
    static Link of_source(const std::shared_ptr<Plan>& plan, NodeId node, bool has_keys) {
        return {plan, node, node, Timing::none, has_keys};
    }
    static Link coroutine(const std::shared_ptr<Plan>& plan, CoroutineSourceSpec spec, bool sets_keys);
    static Link generate(const std::shared_ptr<Plan>& plan, std::uint64_t count, std::size_t record_bytes,
                         GeneratorSpec::Fill fill, bool sets_keys);

    Link transform(TransformSpec spec) const;
    Link keyed(TransformSpec step, StateSpec state, std::optional<Ttl> ttl, ReadKeys read_keys,
               bool may_vacate = false) const;
    Link process(ProcessSpec spec, std::optional<Ttl> ttl) const;
    Link window(WindowSpec spec) const;
    Link async(AsyncSpec spec) const;
    Link custom_sink(CustomSinkSpec spec) const;
    /// For a stream that has just been given times.
    Link watermark(std::optional<Duration> max_delay) const;
    Link merge(std::initializer_list<Link> others) const;
    Link gather() const;
    /// For a table's changes, of which the next operator with state must have had all.
    Link followed() const;
    void rename(std::string name) const;

    /// Gives each record the one key of a stream that has none.
    Link with_keys() const;
    Link at(NodeId other) const;
    /// The same output, but a name goes where it would for `other`.
    Link named_as(const Link& other) const;
    /// In metrics and messages, its last node is part of the next operator.
    Link as_preparation() const;
    std::optional<TimeToLive> time_to_live(std::optional<Ttl> ttl) const;
    void require_times(std::string_view needed_by) const;

    std::shared_ptr<Plan> plan;
    NodeId node = 0;
    NodeId named = 0;  // The node that a name is given to.
    Timing timing = Timing::none;
    bool has_keys = false;
};

}  // namespace keyline::detail
