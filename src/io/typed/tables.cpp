#include <keyline/detail/typed/table_node.hpp>
#include <keyline/error.hpp>

#include <algorithm>
#include <limits>

namespace keyline::detail {

TableNode::TableNode(const Link& input, KeyedSpec running, std::optional<Ttl> ttl, std::optional<WindowSpec> final,
                     std::shared_ptr<Demand> demand)
    : demand_(std::move(demand)) {
    running.ttl = input.time_to_live(ttl);
    if (!ttl) final_ = std::move(final);
    link_ = input.with_keys();
    link_.plan->edit();
    running_ = link_.plan->deferred = std::make_shared<DeferredNode>(DeferredNode{link_.node, std::move(running)});
}

TableNode::TableNode(Link changes, std::shared_ptr<Demand> demand)
    : link_(std::move(changes)), demand_(std::move(demand)) {}

TableNode::TableNode(Link changes, std::shared_ptr<TableNode> parent)
    : link_(std::move(changes)), parent_(std::move(parent)) {}

TableNode::TableNode(std::shared_ptr<TableNode> parent, TransformSpec step, std::shared_ptr<Demand> demand)
    : parent_(std::move(parent)), step_(std::move(step)), demand_(std::move(demand)) {
    const bool is_part = step_->name.empty();
    if (is_part) step_->name = "map";
    const Link input = parent_->changes();
    link_ = input.transform(*step_);
    if (is_part) link_ = link_.named_as(input);
}

Link TableNode::changes() {
    link_.plan->edit();
    return running_ ? link_.at(*running_->added) : link_;
}

Link TableNode::read(Demand demand) {
    Link link = changes();
    // Whether a step's result changes, or vanishes, depends on the old value.
    if (parent_) parent_->read(step_ ? std::max(demand, Demand::changes) : demand);
    if (demand_) *demand_ = static_cast<Demand>(static_cast<int>(*demand_) | static_cast<int>(demand));
    return link;
}

void TableNode::rename(std::string name) {
    const bool is_deferred = running_ && !running_->added;
    if (!is_deferred) return changes().rename(std::move(name));
    running_->name = std::move(name);
}

/// Changes would copy a state that owns memory for each record, which can take quadratic time. Folding twice cannot.
std::optional<Link> TableNode::fold_again(const std::string& name) const {
    if (step_) {
        const std::optional<Link> folded = parent_->fold_again(name);
        return folded ? std::optional(folded->transform(*step_).named_as(*folded)) : std::nullopt;
    }
    if (!final_ || final_->state.type->plain) return std::nullopt;
    WindowSpec again = *final_;
    again.name = name;
    return link_.window(std::move(again));
}

std::shared_ptr<TableNode> TableNode::final(bool is_last_reader, WindowSpec from_changes) {
    if (final_ && is_last_reader && !running_->added) {
        link_.plan->deferred = nullptr;
        const Link link = link_.window(*final_);
        if (running_->name) link.rename(*running_->name);
        return std::make_shared<TableNode>(link);
    }
    if (const std::optional<Link> folded = fold_again(from_changes.name)) return std::make_shared<TableNode>(*folded);
    if (!from_changes.state.type)
        throw Error(
            "final() has to store the table's values, which are not stored automatically; specialise kl::Codec for "
            "them");
    return std::make_shared<TableNode>(read(Demand::new_values).followed().window(std::move(from_changes)));
}

void TableNode::check_job(const Graph* graph) const {
    if (!link_.plan->is(graph)) throw Error("the table belongs to another job");
}

TableNode::Holder TableNode::holder() const { return running_ ? running_ : parent_ ? parent_->holder() : holder_; }

void TableNode::scan_keys(const StatesOfRun& states,
                          const std::function<bool(std::string_view, const ReadState&)>& visit) const {
    if (!holder()) throw Error("the table keeps no state to scan; scan entries().first() of it");
    const NodeId node = *holder()->added;
    states.scan(node, [&](std::string_view key, std::string_view state) {
        return visit(key, [&](NodeId asked, std::string_view wanted) {
            return asked == node && wanted == key ? std::optional<std::string>(state) : states.read(asked, wanted);
        });
    });
}

}  // namespace keyline::detail
