// Operators that sort records into tumbling and hopping windows, but keep nothing.
#include "dataflow/graph.hpp"
#include "dataflow/windows/panes.hpp"
#include "dataflow/windows/windowing.hpp"

namespace keyline::dataflow {
namespace {

class WindowLabels final : public Operator {
public:
    WindowLabels(const detail::Windows& windows, detail::Label label, const Setup& setup)
        : setup_(setup), slicing_(windows), label_(std::move(label)) {}

    Task<> process(Batch& batch, Next next) override {
        if (batch.size == 0) {
            co_await next.push(batch);
            co_return;
        }
        std::size_t begin = 0;
        for (const Run& run : assigner_.assign(batch, start_of_time, &setup_)) {
            for (std::uint32_t row = run.begin; row < run.end; ++row) {
                if (rows_.size() >= 2 * batch_rows) {
                    Batch part = take(batch, std::exchange(begin, row), row);
                    co_await next.push(part);
                }
                for (std::int64_t window = run.first_window; window <= run.last_window; ++window) {
                    rows_.push_back(row);
                    starts_.push_back(slicing_.start_of(window));
                    ends_.push_back(slicing_.end_of(window));
                }
            }
        }
        Batch rest = take(batch, begin, batch.size);
        co_await next.push(rest);
    }

private:
    Batch take(Batch& batch, std::size_t begin, std::size_t end) {
        Batch out = derive(batch, begin, {.rows = std::exchange(rows_, {}), .resume_at = end},
                           {slicing_.overlaps(), setup_.numbers_children});
        if (out.size != 0) label_(out, starts_, ends_);
        starts_.clear();
        ends_.clear();
        return out;
    }

    Setup setup_;
    Slicing slicing_;
    Assigner assigner_{slicing_};
    detail::Label label_;
    Array<std::uint32_t> rows_;
    Array<Micros> starts_;
    Array<Micros> ends_;
};

class LateRecords final : public Operator {
public:
    explicit LateRecords(const detail::Windows& windows) : slicing_(windows) {}

    Task<> process(Batch& batch, Next next) override {
        Array<std::uint32_t> late;
        for (std::uint32_t row = 0; row < batch.watermarks.size(); ++row) {
            const Micros time = batch.times[row];
            const Micros watermark = batch.watermarks[row];
            if (time < watermark && is_reckonable(time) && slicing_.slice_at(time).first_end <= watermark)
                late.push_back(row);
        }
        batch.keep(late);
        return next.push(batch);
    }

private:
    Slicing slicing_;
};

/// They read each record's own watermark, but a watermark that moves sets nothing off.
bool never(Micros /*from*/, Micros /*to*/) { return false; }

}  // namespace
}  // namespace keyline::dataflow

namespace keyline::detail {

NodeId add_window_labels(Graph& graph, NodeId input, std::string name, const Windows& windows, Label label) {
    using namespace dataflow;
    check_windows(windows);
    const auto make = [windows, label = std::move(label)](const Setup& setup) {
        return std::make_unique<WindowLabels>(windows, label, setup);
    };
    return add_node(graph,
                    {.name = std::move(name), .inputs = {input}, .sets_keys = true, .make = make, .wakes = never});
}

NodeId add_late_records(Graph& graph, NodeId input, std::string name, const Windows& windows) {
    using namespace dataflow;
    check_windows(windows);
    const auto make = [windows](const Setup&) { return std::make_unique<LateRecords>(windows); };
    return add_node(graph, {.name = std::move(name), .inputs = {input}, .make = make, .wakes = never});
}

}  // namespace keyline::detail
