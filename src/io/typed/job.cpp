#include "dataflow/building.hpp"
#include "io/run/running.hpp"

#include <keyline/job.hpp>

namespace keyline {

Job::Job(std::string name) : plan_(std::make_shared<detail::Plan>(std::move(name))) {}

RunningJob Job::start(const RunOptions& options) const { return io::start(plan_->start(), options); }

Summary Job::run(const RunOptions& options) const { return start(options).wait(); }

namespace detail {

Plan::Plan(std::string job_name) : graph_(make_graph(std::move(job_name))) {}

Graph& Plan::edit() {
    if (is_started_) throw Error("a job cannot be changed once it has been started; add all operators first");
    if (const auto node = std::exchange(deferred, nullptr)) {
        node->added = add_keyed(*graph_, node->input, node->spec);
        if (node->name) rename(*graph_, *node->added, *node->name);
    }
    return *graph_;
}

std::shared_ptr<const Graph> Plan::start() {
    if (!is_started_) {
        edit();
        is_started_ = true;
    }
    return graph_;
}

}  // namespace detail
}  // namespace keyline
