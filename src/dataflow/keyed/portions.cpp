#include "dataflow/keyed/portions.hpp"

#include "state/keeper.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

constexpr std::size_t least_rows = 16;
constexpr std::size_t most_rows = 64 * batch_rows;

class Portions final : public Operator {
public:
    explicit Portions(const Setup& setup) : keeper_(setup.keeper), is_unordered_(setup.is_combined) {}

    Task<> process(Batch& batch, Next next) override {
        std::size_t begin = 0;
        while (batch.size - begin > rows_) {
            Batch portion = batch.take(row_range(begin, begin + rows_));
            begin += portion.size;
            portion.frontier = is_unordered_ ? frontier_ : batch.positions[begin];
            co_await pass(portion, next);
        }
        if (begin != 0) batch.keep(row_range(begin, batch.size));
        if (is_unordered_) frontier_ = batch.frontier;
        co_await pass(batch, next);
    }

private:
    Task<> pass(Batch& batch, Next next) {
        const std::size_t size = batch.size;
        co_await next.push(batch);
        if (size == 0) co_return;
        rows_ = std::clamp(keeper_.is_overdrawn() ? size / 2 : rows_ + rows_ / 16, least_rows, most_rows);
    }

    const state::Keeper& keeper_;
    bool is_unordered_;
    std::size_t rows_ = most_rows;
    Position frontier_;
};

}  // namespace

std::unique_ptr<Operator> make_portions(const Setup& setup) { return std::make_unique<Portions>(setup); }

}  // namespace keyline::dataflow
