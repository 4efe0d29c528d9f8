#include "dataflow/keyed/timed_cell.hpp"

#include "dataflow/keyed/timer_queue.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

void decode_header(std::string_view& bytes, TimedCell& cell) {
    cell.is_live = true;
    cell.last = stored::read_fixed<Micros>(bytes);
    cell.armed = stored::read_fixed<Micros>(bytes);
    cell.timers.decode(bytes);
}

}  // namespace

void Timers::list_until(Micros time, detail::Pages& pages, std::vector<Micros>& due) const {
    if (first_ > time || first_ == end_of_time) return;
    due.push_back(first_);
    for (auto timer = detail::Collection::Cursor::in_place(rest_, pages);
         !timer.is_done() && due_of(timer.key()) <= time; timer.advance()) {
        due.push_back(due_of(timer.key()));
    }
}

void Timers::add(Micros due, detail::Pages& pages) {
    if (due < first_) std::swap(due, first_);
    if (due != first_ && due != end_of_time) rest_.put(pages, stored_entry(due), {});
}

bool Timers::remove(Micros due, detail::Pages& pages) {
    if (due != first_) return rest_.erase(pages, stored_entry(due));
    const auto second = rest_.first(pages);
    first_ = second ? due_of(second->key) : end_of_time;
    if (second) rest_.erase(pages, second->key);
    return true;
}

void Timers::clear(detail::Pages& pages) {
    first_ = end_of_time;
    rest_.clear(pages);
}

void Timers::encode(Array<char>& out) const {
    out.push_back(first_ == end_of_time ? 0 : 1);
    if (first_ == end_of_time) return;
    stored::write_fixed(out, first_);
    rest_.encode(out);
}

void Timers::decode(std::string_view& in) {
    if (stored::read_fixed<char>(in) == 0) return;
    first_ = stored::read_fixed<Micros>(in);
    rest_.decode(in);
}

std::string_view TimedCellType::encoded_state(std::string_view bytes) {
    TimedCell header;
    decode_header(bytes, header);
    header.timers.destroy();
    return bytes;
}

void TimedCellType::encode(const void* cell, Array<char>& out) const {
    const auto& header = *static_cast<const TimedCell*>(cell);
    stored::write_fixed(out, header.last);
    stored::write_fixed(out, header.armed);
    header.timers.encode(out);
    inner().encode(state(cell), out);
}

void TimedCellType::decode(std::string_view bytes, void* cell) const {
    decode_header(bytes, *static_cast<TimedCell*>(cell));
    inner().decode(bytes, state(cell));
}

}  // namespace keyline::dataflow
