#include "io/launch.hpp"

#include "connector/file_sink.hpp"
#include "io/endpoints.hpp"

namespace keyline::io {

Launch::Launch(const std::shared_ptr<const detail::Graph>& graph, RunOptions options, const Budget& budget,
               runtime::Platform& platform, state::OpenStore open_store) {
    if (options.rejects.empty()) options.rejects = graph->name + ".rejects.jsonl";
    check_address(options.rejects);
    if (!options.state_dir.empty()) folder_.emplace(platform.files(), options.state_dir);
    const auto make_rejects = [path = options.rejects](const dataflow::SinkSetup& setup) {
        return connector::make_file_sink({.path = path, .is_rejects = true}, setup);
    };
    execution_.emplace(
        graph, options,
        dataflow::Surroundings{platform, std::move(open_store), folder_ ? &*folder_ : nullptr, make_rejects, budget});
}

}  // namespace keyline::io
