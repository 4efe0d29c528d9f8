#include "dataflow/packed/holder.hpp"

#include "dataflow/packed/reshaping.hpp"
#include "dataflow/windows/slicing.hpp"
#include "row/time_text.hpp"

namespace keyline::dataflow {
namespace {

constexpr std::size_t number_at = 1 + sizeof(Micros);
/// What erasing a page counts for, against one entry that is visited.
constexpr std::size_t work_per_page = 128;

Held& held_at(const void* state) { return *static_cast<Held*>(const_cast<void*>(state)); }

class HeldType final : public StateType {
public:
    HeldType() : StateType(sizeof(Held), alignof(Held), false) {}

    void init(void* place) const override { new (place) Held; }

    void destroy(void* state) const override {
        held_at(state).entries.destroy();
        held_at(state).row.release();
    }

    void prefetch(const void* state, bool further) const override { held_at(state).entries.prefetch(further); }

    void discard(const void* state, detail::Pages& pages) const override { held_at(state).entries.discard(pages); }

    std::size_t heap_bytes(const void* state) const override {
        return held_at(state).entries.heap_bytes() + held_at(state).row.heap_bytes();
    }

    void encode(const void* state, Array<char>& out) const override {
        const Held& held = held_at(state);
        stored::write_count(out, held.count);
        stored::write_fixed(out, held.time);
        stored::write_fixed(out, held.timer);
        held.entries.encode(out);
        out.append(std::string_view(held.row));
    }

    void decode(std::string_view bytes, void* state) const override {
        Held& held = held_at(state);
        held.count = static_cast<std::int64_t>(stored::read_count(bytes));
        held.time = stored::read_fixed<Micros>(bytes);
        held.timer = stored::read_fixed<Micros>(bytes);
        held.entries.decode(bytes);
        held.row = bytes;
    }
};

}  // namespace

std::shared_ptr<const StateType> held_type() { return std::make_shared<HeldType>(); }

void wake_by(detail::Events& events, Micros& timer, Micros due) {
    if (due >= timer) return;
    if (timer != end_of_time) events.cancel_timer(timer);
    events.set_timer(timer = due);
}

Stamp::Stamp(char list, Micros time) : bytes_{list}, size_(number_at) {
    const std::uint64_t swapped = __builtin_bswap64(ordered::from_signed(time));
    std::memcpy(bytes_.data() + 1, &swapped, sizeof swapped);
}

/// The number is written as how many bytes it has, and then those, most significant first.
Stamp::Stamp(char list, Micros time, std::uint64_t number) : Stamp(list, time) {
    const auto size = static_cast<unsigned>(std::bit_width(number) + 7) / 8;
    bytes_[size_++] = static_cast<char>(size);
    const std::uint64_t swapped = __builtin_bswap64(number << (64 - 8 * size) % 64);
    std::memcpy(bytes_.data() + size_, &swapped, sizeof swapped);
    size_ += size;
}

Micros Stamp::time_in(std::string_view stamp) {
    stamp.remove_prefix(1);
    return ordered::to_signed(ordered::read_word(stamp));
}

std::uint64_t Stamp::number_in(std::string_view stamp) {
    const std::size_t size = stamp.size() - number_at - 1;
    stamp.remove_prefix(stamp.size() - sizeof(std::uint64_t));
    return size == 0 ? 0 : ordered::read_word(stamp) & ~std::uint64_t{0} >> (64 - 8 * size);
}

void Holder::run(Records& in, detail::Events& events, Produced& out) {
    events_ = &events;
    input_ = in.size == 0 ? nullptr : &PackedRows::in(in.values);
    out_ = &out;
    values_ = std::make_unique<PackedRows>(parts_);
    riding_.clear();
    work_ = 0;
    while (!is_full()) {
        if (event_ == nullptr) {
            event_ = events.next();
            if (event_ == nullptr) break;
            sweeps_done_ = 0;
            was_idle_ = is_idle(held_at(event_->state));
        }
        Held& held = held_at(event_->state);
        if (event_->kind == detail::Event::Kind::timer) held.timer = end_of_time;
        sweeps_ = 0;
        if (!handle(*event_, held)) break;
        // A key that never came to hold anything has nothing to erase.
        if (is_idle(held)) was_idle_ ? events.undo() : events.erase();
        event_ = nullptr;
    }
    if (is_full()) out.resume_at = 0;
    if (input_ != nullptr) carry_riders(*input_, riding_, *values_);
    out.values = std::move(values_);
    out.rows = std::exchange(events_out_, {});
    finish(out);
}

void Holder::emit(std::initializer_list<std::string_view> parts, std::uint8_t tag, Micros time, bool with_riders) {
    ByteRows* target = values_->parts.data();
    for (const std::string_view part : parts) {
        target++->push_back(part);
        count_output(part.size());
    }
    values_->tags.push_back(tag);
    out_->times.push_back(time);
    events_out_.push_back(event_->number);
    riding_.push_back(with_riders ? event_->row : PackedRows::no_rider);
}

bool Holder::refuses_time() {
    if (is_reckonable(event_->time)) return false;
    out_->failures.push_back({event_->number, unreckonable_time});
    return true;
}

void Holder::set_aside_late(const std::string& why) {
    out_->late.push_back({event_->number, "its time is " + row::timestamp_text(event_->time) + ", and " + why});
}

bool Holder::erase(Held& held, std::string_view from, std::string_view to) {
    while (held.entries.erase_some(*pages_, from, to)) {
        if (held.entries.size() < work_per_page) continue;
        work_ += work_per_page;
        if (is_full()) return false;
    }
    return true;
}

Micros Holder::first_time(const Held& held, char list) const {
    const auto first = detail::Collection::Cursor::in_place(held.entries, *pages_, {&list, 1});
    return first.is_done() || first.key().front() != list ? end_of_time : Stamp::time_in(first.key());
}

bool Holder::pause_at(std::string_view key) {
    paused_at_ = key;
    return false;
}

bool Holder::end_sweep() {
    if (sweeps_ <= sweeps_done_) return true;
    sweeps_done_ = sweeps_;
    paused_at_.reset();
    return true;
}

}  // namespace keyline::dataflow
