#include <keyline/job.hpp>

namespace keyline {

Job::Job(std::string name) : plan_(std::make_shared<detail::Plan>(std::move(name))) {}

RunningJob Job::start(const RunOptions& options) const { return {graph(), options}; }

Summary Job::run(const RunOptions& options) const { return start(options).wait(); }

std::shared_ptr<const detail::Graph> Job::graph() const { return plan_->start(); }

Windows hopping(Duration size, Duration step, std::string zone) {
    if (size <= Duration::zero()) throw Error("a window's size must be more than 0");
    Windows windows{size.count(), step.count(), std::move(zone)};
    detail::check_windows(windows);
    return windows;
}

namespace detail {

TableNode::TableNode(const Link& input, KeyedSpec running, std::optional<Ttl> ttl, WindowSpec final,
                     std::shared_ptr<Demand> demand)
    : demand_(std::move(demand)) {
    running.ttl = input.time_to_live(ttl);
    if (!ttl) final_ = std::move(final);
    link_ = input.with_keys();
    link_.plan->edit();
    running_ = link_.plan->deferred = std::make_shared<DeferredNode>(DeferredNode{link_.node, std::move(running)});
}

TableNode::TableNode(Link changes, std::shared_ptr<TableNode> parent)
    : link_(std::move(changes)), parent_(std::move(parent)) {}

Link TableNode::changes() {
    link_.plan->edit();
    return running_ ? link_.at(*running_->added) : link_;
}

Link TableNode::read(Demand demand) {
    Link link = changes();
    if (parent_) parent_->read(demand);
    if (demand_ && demand > *demand_) *demand_ = demand;
    return link;
}

void TableNode::rename(std::string name) {
    const bool is_deferred = running_ && !running_->added;
    if (!is_deferred) return changes().rename(std::move(name));
    running_->name = std::move(name);
}

std::shared_ptr<TableNode> TableNode::final(bool is_last_reader, WindowSpec from_changes) {
    const auto table_of = [](Link link) { return std::make_shared<TableNode>(std::move(link), nullptr); };
    if (final_ && is_last_reader && !running_->added) {
        link_.plan->deferred = nullptr;
        const Link link = link_.window(*final_);
        if (running_->name) link.rename(*running_->name);
        return table_of(link);
    }
    // Changes would copy a state that owns memory for each record, which can take quadratic time. Folding twice cannot.
    if (final_ && !final_->state.type->plain) {
        WindowSpec again = *final_;
        again.name = std::move(from_changes.name);
        return table_of(link_.window(std::move(again)));
    }
    if (!from_changes.state.type)
        throw Error(
            "final() has to store the table's values, which are not stored automatically; specialise kl::Codec for "
            "them");
    return table_of(read(Demand::new_values).window(std::move(from_changes)));
}

NodeId TableNode::state_node(const Graph* graph) const {
    if (!link_.plan->is(graph)) throw Error("the table belongs to another job");
    if (parent_) return parent_->state_node(graph);
    if (!running_)
        throw Error("the result of final() keeps no state to read; pass the table that final() was called on");
    return *running_->added;
}

}  // namespace detail
}  // namespace keyline
