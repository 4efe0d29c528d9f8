#include "io/run/launch.hpp"

#include "connector/file_sink.hpp"
#include "io/topics/topics.hpp"

namespace keyline::io {

Launch::Launch(const std::shared_ptr<const detail::Graph>& graph, RunOptions options, Budget budget,
               runtime::Platform& platform, state::OpenStore open_store,
               const dataflow::MakeCommitter& make_committer) {
    if (graph->nodes.empty()) throw Error("the job has no source");
    if (options.rejects.empty()) options.rejects = graph->name + ".rejects.jsonl";
    check_address(options.rejects);
    if (!options.state_dir.empty()) folder_.emplace(platform.files(), options.state_dir);
    const auto make_file = [path = options.rejects](const dataflow::SinkSetup& setup) {
        return connector::make_file_sink({.path = path, .is_rejects = true}, setup);
    };
    const TopicUse topics(*graph, options.rejects);
    if (topics.connections != 0) budget.set_aside_queues(topics.connections, options.shards);
    execution_.emplace(graph, options,
                       dataflow::Surroundings{platform, std::move(open_store), folder_ ? &*folder_ : nullptr,
                                              topics.make_rejects ? topics.make_rejects : make_file, budget,
                                              make_committer ? make_committer : topics.make_committer});
}

}  // namespace keyline::io
