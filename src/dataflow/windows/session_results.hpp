#pragma once

#include "dataflow/batch.hpp"
#include "state/states.hpp"

#include <keyline/detail/process.hpp>

namespace keyline::dataflow {

/// Collects the sessions that have a result in one call of a process, so that the front end gives many at once.
class SessionResults {
public:
    struct Group {
        std::uint32_t event;
        Micros start;
        Micros end;
        Micros time;
        bool is_gone = false;
    };

    SessionResults(const StateType& type, detail::Aggregator& aggregator)
        : aggregator_(aggregator), kept_(type, batch_rows) {}

    void bind(detail::Pages& pages) { pages_ = &pages; }
    bool is_full() const { return size_ >= 4 * batch_rows; }

    /// Takes over the state of a session that has closed, and leaves an initial one.
    void add_closed(const Group& group, void* state, const detail::Events& events);
    /// The result of a state as it is now.
    void add_open(const Group& group, void* state, const detail::Events& events);
    void finish(const detail::Events& events, Produced& out);

private:
    void add(const Group& group, void* state, const detail::Events& events);
    void compute(const detail::Events& events);

    detail::Aggregator& aggregator_;
    detail::Pages* pages_ = nullptr;
    state::States kept_;
    std::vector<Group> groups_;
    Array<void*> states_;
    /// The head of a result's position is its event.
    std::vector<Batch> computed_;
    Failures failures_;
    std::size_t size_ = 0;
};

}  // namespace keyline::dataflow
