#include "dataflow/windows/session_state.hpp"

#include "dataflow/packed/holder.hpp"
#include "state/states.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

class NoState final : public StateType {
public:
    NoState() : StateType(1, 1, true) {}

    void init(void* /*place*/) const override {}
    void encode(const void* /*state*/, Array<char>& /*out*/) const override {}
    void decode(std::string_view /*bytes*/, void* /*state*/) const override {}
};

/// Decodes any state as a view of its bytes.
class EncodedState final : public StateType {
public:
    EncodedState() : StateType(sizeof(std::string_view), alignof(std::string_view), true) {}

    static std::string_view& in(void* state) { return *static_cast<std::string_view*>(state); }

    void init(void* place) const override { new (place) std::string_view; }
    void encode(const void* state, Array<char>& out) const override { out.append(in(const_cast<void*>(state))); }
    void decode(std::string_view bytes, void* state) const override { in(state) = bytes; }
};

}  // namespace

std::shared_ptr<const StateType> no_state() { return std::make_shared<NoState>(); }

void Session::encode(const StateType& type, const void* state, Array<char>& out) const {
    stored::write_fixed(out, last);
    out.push_back(is_stale ? 1 : 0);
    log.encode(out);
    type.encode(state, out);
}

void Session::decode(std::string_view bytes, const StateType& type, void* state) {
    last = stored::read_fixed<Micros>(bytes);
    is_stale = stored::read_fixed<char>(bytes) != 0;
    log.decode(bytes);
    type.decode(bytes, state);
}

void SessionsType::encode(const void* sessions, Array<char>& out) const {
    const Sessions& key = header(sessions);
    stored::write_fixed(out, key.closed_until);
    stored::write_fixed(out, key.timer);
    stored::write_count(out, key.count);
    key.others.encode(out);
    if (!key.has_current) return;
    stored::write_fixed(out, key.current.start);
    key.current.encode(inner(), state(sessions), out);
}

void SessionsType::decode(std::string_view bytes, void* sessions) const {
    Sessions& key = header(sessions);
    key.closed_until = stored::read_fixed<Micros>(bytes);
    key.timer = stored::read_fixed<Micros>(bytes);
    key.count = stored::read_count(bytes);
    key.others.decode(bytes);
    key.has_current = !bytes.empty();
    if (!key.has_current) return;
    key.current.start = stored::read_fixed<Micros>(bytes);
    key.current.decode(bytes, inner(), state(sessions));
}

void for_each_session(std::string_view encoded, detail::Pages& pages,
                      const std::function<void(const Session& session, std::string_view state)>& visit) {
    const SessionsType type(std::make_shared<EncodedState>());
    state::States place(type, 1);
    type.decode(encoded, place.add_initial());
    Sessions& key = SessionsType::header(place[0]);
    void* const state = type.state(&key);
    if (key.has_current) visit(key.current, EncodedState::in(state));
    for (detail::Collection::Cursor other(key.others, pages); !other.is_done(); other.advance()) {
        key.current.log.destroy();
        key.current.start = Stamp::time_in(other.key());
        key.current.decode(other.value(), type.inner(), state);
        visit(key.current, EncodedState::in(state));
    }
}

}  // namespace keyline::dataflow
