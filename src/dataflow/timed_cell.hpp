#pragma once

#include "base/names.hpp"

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

class TimedCellType final : public StateType {
public:
    explicit TimedCellType(const std::shared_ptr<const StateType>& inner);

    const StateType& inner() const { return *inner_; }
    void* state(const void* cell) const { return static_cast<char*>(const_cast<void*>(cell)) + offset_; }
    /// The front end's part of an encoded cell.
    static std::string_view encoded_state(std::string_view bytes);

    void init(void* place) const override;
    void relocate(void* from, void* to) const override;
    void destroy(void* cell) const override;
    std::size_t heap_bytes(const void* cell) const override;
    void encode(const void* cell, Array<char>& out) const override;
    void decode(std::string_view bytes, void* cell) const override;

private:
    std::shared_ptr<const StateType> inner_;
    std::size_t offset_;
};

}  // namespace keyline::dataflow
