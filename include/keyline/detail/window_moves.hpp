#pragma once

#include <keyline/detail/stored_bytes.hpp>

namespace keyline::detail {

/// One change to a key's trailing or count window, which is a double-ended queue of packed records. All that an event
/// causes travel back to back in one row, since a row costs far more than a move.
struct WindowMove {
    enum Action : std::uint8_t { add_last, add_first, remove_last, remove_first, remove_all };

    void write(Array<char>& out) const {
        out.push_back(static_cast<char>(action));
        stored::write_fixed(out, number);
        stored::write_text(out, record);
    }

    /// Takes the first off the front of `moves`.
    static WindowMove read(std::string_view& moves) {
        const auto action = static_cast<Action>(stored::read_fixed<std::uint8_t>(moves));
        const auto number = stored::read_fixed<std::uint64_t>(moves);
        return {action, number, stored::read_text(moves)};
    }

    bool adds() const { return action == add_last || action == add_first; }

    Action action;
    /// It rises in source order within a key.
    std::uint64_t number = 0;
    std::string_view record{};
};

}  // namespace keyline::detail
