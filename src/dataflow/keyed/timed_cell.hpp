#pragma once

#include "dataflow/keyed/headed_type.hpp"

#include <keyline/detail/collection.hpp>

#include <memory>

namespace keyline::dataflow {

/// The times for which a key has timers. Most keys have one, which needs no memory of its own.
class Timers {
public:
    /// `end_of_time` if there is none.
    Micros first() const { return first_; }
    /// Adds those up to a time to `due`, in order.
    void list_until(Micros time, detail::Pages& pages, std::vector<Micros>& due) const;

    void add(Micros due, detail::Pages& pages);
    /// Says whether it was there.
    bool remove(Micros due, detail::Pages& pages);
    void clear(detail::Pages& pages);

    void discard(detail::Pages& pages) const { rest_.discard(pages); }
    void destroy() { rest_.destroy(); }
    std::size_t heap_bytes() const { return rest_.heap_bytes(); }
    void encode(Array<char>& out) const;
    void decode(std::string_view& in);

private:
    Micros first_ = end_of_time;
    detail::Collection rest_;
};

/// What the core keeps in front of the state of a key that has timers or a time to live.
struct TimedCell {
    void destroy() { timers.destroy(); }
    std::size_t heap_bytes() const { return timers.heap_bytes(); }

    /// The greatest time of its records.
    Micros last = start_of_time;
    /// When the queue wakes it next. That is never later than it needs, and entries for other times are stale.
    Micros armed = end_of_time;
    Timers timers;
    /// It has had a record since it was made, erased or expired.
    bool is_live = false;
    /// Within one call: where the state is, if the key has been erased and come again.
    void* moved_to = nullptr;
};

class TimedCellType final : public HeadedType<TimedCell> {
public:
    using HeadedType::HeadedType;

    /// The front end's part of an encoded cell.
    static std::string_view encoded_state(std::string_view bytes);

    void encode(const void* cell, Array<char>& out) const override;
    void decode(std::string_view bytes, void* cell) const override;
};

}  // namespace keyline::dataflow
