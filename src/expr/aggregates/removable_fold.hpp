#pragma once

#include "expr/aggregates/fold_parts.hpp"
#include "expr/aggregates/removable.hpp"

namespace keyline::expr::removable {

/// Makes a `Removable` of a fold that has, besides what `FoldParts` asks for,
///
///     void move(State&, const Move&, Pages&, In...) const;     // For a record in which no argument is null.
///     Out result(Cell or Risky, const State&) const;           // Or with `State&, Pages&`, to read collections.
///     static constexpr bool depends_on_order = true;           // Only if it reads the moves' numbers.
///
/// If the call's type is a list, the fold gives it packed.
template <class Fold, class Context, class... In>
class RemovableFold final : public FoldParts<Fold, Removable, In...> {
    using Base = FoldParts<Fold, Removable, In...>;
    using State = typename Fold::State;
    static constexpr bool reads_numbers = requires { Fold::depends_on_order; };

public:
    explicit RemovableFold(Fold fold)
        : Base(std::move(fold),
               {sizeof(State), Base::owns_memory, false, std::is_same_v<Context, Risky>, reads_numbers}) {}

    VectorPtr results(States states, const Call& call) const override {
        return give(call,
                    [this, states](Context cell) { return result(cell, states.at<State>(cell.row()), *states.pages); });
    }

    VectorPtr move(const Feed& feed, const Moves& moves, const Call& call) const override {
        return Base::with_columns(feed, [&](const In*... in) {
            std::size_t next = 0;
            const auto move_up_to = [&](std::size_t end) {
                for (const Move& move : moves.all.subspan(next, end - next)) {
                    State& state = moves.part<State>(move);
                    if (move.kind == Move::Kind::clears) this->clear(&state, moves.pages);
                    if (move.has_record() && !feed.skips(move.row))
                        this->fold_.move(state, move, moves.pages, in[move.row]...);
                }
                next = end;
            };
            VectorPtr values = give(call, [&](Context cell) {
                move_up_to(moves.reports[cell.row()] + 1);
                return result(cell, moves.part<State>(moves.all[next - 1]), moves.pages);
            });
            move_up_to(moves.all.size());
            return values;
        });
    }

private:
    auto result(Context cell, State& state, [[maybe_unused]] Pages& pages) const {
        if constexpr (requires { this->fold_.result(cell, state); }) {
            return this->fold_.result(cell, state);
        } else {
            return this->fold_.result(cell, state, pages);
        }
    }

    template <class Lambda>
    static VectorPtr give(const Call& call, const Lambda& lambda) {
        const bool is_packed = call.type.kind() == Kind::list;
        const Type type = is_packed ? Type(Kind::bytes) : call.type;
        const VectorPtr values = each_row({{}, call.size, type, call.failures}, lambda);
        return is_packed ? packed::read(*values, call.type) : values;
    }
};

template <class Fold, class Mover, class Ender, class State, class Context, class Out, class... In, class... Rest>
RemovableFold<Fold, Context, In...> class_for(void (Mover::*)(State&, const Move&, Pages&, In...) const,
                                              Out (Ender::*)(Context, Rest...) const);

template <class Fold>
Pointer of_fold(Fold fold) {
    return std::make_shared<decltype(class_for<Fold>(&Fold::move, &Fold::result))>(std::move(fold));
}

}  // namespace keyline::expr::removable
