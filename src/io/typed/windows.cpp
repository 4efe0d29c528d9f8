#include "dataflow/graph.hpp"
#include "dataflow/windows/slicing.hpp"
#include "dataflow/windows/windowing.hpp"

#include <keyline/detail/typed/sliding.hpp>

namespace keyline {

Windows hopping(Duration size, Duration step, std::string zone) {
    if (size <= Duration::zero()) throw Error("a window's size must be more than 0");
    Windows windows{size.count(), step.count(), std::move(zone)};
    detail::check_windows(windows);
    return windows;
}

Sessions session(Duration gap) {
    if (gap <= Duration::zero()) throw Error("a session's gap must be more than 0");
    return {gap};
}

TrailingWindows trailing(Duration span) {
    detail::check_sliding({.span = span.count()});
    return {span};
}

CountWindows counting(std::int64_t count, std::int64_t every) {
    detail::check_sliding({.count = count, .every = every});
    return {count, every};
}

namespace detail {
namespace {

Link timed(const Link& input) {
    input.require_times("a window");
    return input.with_keys();
}

}  // namespace

std::string_view ByteStack::back() const {
    std::string_view end = std::string_view(top).substr(top.size() - sizeof(std::uint32_t));
    const auto length = stored::read_fixed<std::uint32_t>(end);
    return std::string_view(top).substr(top.size() - sizeof length - length, length);
}

void ByteStack::push(std::string_view element) {
    constexpr std::size_t piece_bytes = 512;
    if (top.size() >= piece_bytes) {
        below.push_back(top);
        top.clear();
    }
    const auto length = static_cast<std::uint32_t>(element.size());
    top.append(element).append(reinterpret_cast<const char*>(&length), sizeof length);
    ++size;
}

void ByteStack::pop() {
    top.resize(back().data() - top.data());
    if (--size == 0 || !top.empty()) return;
    top = below.back();
    below.pop_back();
}

WindowNode::WindowNode(const Link& input, Windows windows) : input_(timed(input)), windows_(std::move(windows)) {}

WindowNode::WindowNode(const Link& input, Sessions sessions) : input_(timed(input)), gap_(sessions.gap.count()) {}

WindowNode::WindowNode(const Link& input, TrailingWindows windows)
    : input_(timed(input)), windows_{1, 1}, span_(windows.span.count()) {}

WindowNode::WindowNode(const Link& input, CountWindows windows) : input_(input.with_keys()), counts_(windows) {}

Link WindowNode::judge(const Link& link) {
    judges_.push_back(link.node);
    if (late_) pass_over_late_records(link.plan->edit(), link.node);
    return link;
}

Link WindowNode::results(WindowSpec spec) {
    spec.windows = windows_;
    return judge(input_.window(std::move(spec)));
}

Link WindowNode::running_results(Label label, KeyedSpec running) {
    Graph& graph = input_.plan->edit();
    const Link labelled = judge(input_.at(add_window_labels(graph, input_.node, "window", windows_, std::move(label))));
    if (input_.timing == Timing::watermark)
        running.ttl = TimeToLive{std::min(2 * windows_.size, dataflow::longest_duration)};
    running.state.definition += joined({", in windows of ", std::to_string(windows_.size), "us every ",
                                        std::to_string(windows_.step), "us ", windows_.zone});
    return labelled.at(add_keyed(graph, labelled.node, std::move(running)));
}

Link WindowNode::sessions(SessionSpec spec) {
    if (!spec.window.merges && !spec.pack)
        throw Error(
            "sessions that cannot be merged keep their records, which are not stored automatically; specialise "
            "kl::Codec for them");
    spec.gap = gap_;
    return judge(input_.at(add_sessions(input_.plan->edit(), input_.node, std::move(spec))));
}

Link WindowNode::sliding(const Link& records, PackedStep step, KeyedSpec moved, std::optional<Ttl> ttl) {
    step.ttl = records.time_to_live(ttl);
    Graph& graph = records.plan->edit();
    const Link steps =
        judge(records.at(add_sliding(graph, records.node, {std::move(step), span_, counts_.count, counts_.every})));
    const NodeId results = add_keyed(graph, steps.node, std::move(moved));
    dataflow::add_companion(graph, results, steps.node, "records");
    return steps.at(results);
}

Link WindowNode::late_records(const PackedStep& keys) {
    if (late_) return *late_;
    Graph& graph = input_.plan->edit();
    for (const NodeId node : judges_) pass_over_late_records(graph, node);
    if (gap_ == 0) return *(late_ = input_.at(add_late_records(graph, input_.node, keys.name, windows_)));

    SessionSpec spec;
    spec.gap = gap_;
    spec.read_keys = keys.read_keys;
    spec.gives = SessionSpec::Gives::late_records;
    spec.window.name = keys.name;
    spec.window.state = {nullptr, keys.word_keys, keys.definition};
    spec.window.merges = true;
    return *(late_ = input_.at(add_sessions(graph, input_.node, std::move(spec))));
}

}  // namespace detail
}  // namespace keyline
