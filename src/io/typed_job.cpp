#include <keyline/job.hpp>

namespace keyline {

Job::Job(std::string name) : plan_(std::make_shared<detail::Plan>(std::move(name))) {}

RunningJob Job::start(const RunOptions& options) const { return {graph(), options}; }

Summary Job::run(const RunOptions& options) const { return start(options).wait(); }

std::shared_ptr<const detail::Graph> Job::graph() const { return plan_->start(); }

}  // namespace keyline
