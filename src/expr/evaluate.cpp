#include "expr/node.hpp"
#include "row/row_list.hpp"

#include <array>

namespace keyline::expr {
namespace {

using row::RowList;

/// The rows of a batch that a node is evaluated for. Its result has one row for each, or one for them all.
struct Frame {
    const Inputs& inputs;
    Rows selection;  // Empty for all rows.
    Failures& failures;

    std::size_t size() const { return selection.empty() ? inputs.size : selection.size(); }
};

VectorPtr evaluate_in(const Node& node, const Frame& frame);

/// An operand's values for some of a frame's rows. It is computed for the others too if that is safe and cheaper.
class Branch {
public:
    Branch(const Node& node, const Frame& frame, Rows rows)
        : narrowed_(rows.size() < frame.size() &&
                    (node.can_fail || (!node.steps.empty() && rows.size() < frame.size() / 4))) {
        if (!narrowed_) {
            values = evaluate_in(node, frame);
        } else if (frame.selection.empty()) {
            values = evaluate_in(node, {frame.inputs, rows, frame.failures});
        } else {
            RowList selection;
            for (const std::uint32_t row : rows) selection.push_back(frame.selection[row]);
            values = evaluate_in(node, {frame.inputs, selection, frame.failures});
        }
        mask_ = values->size() == 1 ? 0 : ~0U;
    }
    explicit Branch(VectorPtr whole) : values(std::move(whole)), mask_(values->size() == 1 ? 0 : ~0U) {}

    /// Where `values` holds the frame's `row`, which is the `index`th of those asked for.
    std::uint32_t at(std::uint32_t index, std::uint32_t row) const { return (narrowed_ ? index : row) & mask_; }

    VectorPtr only(Rows rows) const { return narrowed_ || mask_ == 0 ? values : row::take(*values, rows); }

    VectorPtr values;

private:
    bool narrowed_ = false;
    std::uint32_t mask_ = 0;
};

/// Puts together a result whose rows come from different branches.
class Choice {
public:
    explicit Choice(std::size_t size) : open_(row::all_rows(size)), picks_(size) {}

    /// The rows that have no branch yet.
    Rows open() const { return open_; }

    /// Takes out of the open rows those for which `chosen(index, row)` holds.
    template <class Chosen>
    RowList split(Chosen chosen) {
        RowList taken(open_.size());
        std::size_t taken_size = 0;
        std::size_t open_size = 0;
        for (std::uint32_t index = 0; index < open_.size(); ++index) {
            const std::uint32_t row = open_[index];
            const bool is_chosen = chosen(index, row);
            taken[taken_size] = open_[open_size] = row;
            taken_size += is_chosen;
            open_size += !is_chosen;
        }
        taken.resize(taken_size);
        open_.resize(open_size);
        return taken;
    }

    /// A later branch for a row replaces an earlier one.
    void assign(Rows rows, const Branch& branch) {
        const auto part = static_cast<std::uint32_t>(parts_.size());
        for (std::uint32_t index = 0; index < rows.size(); ++index) {
            picks_[rows[index]] = {part, branch.at(index, rows[index])};
        }
        parts_.push_back(branch.values);
    }

    VectorPtr finish() const { return interleave(parts_, picks_); }

private:
    RowList open_;
    Array<Pick> picks_;
    std::vector<VectorPtr> parts_;
};

VectorPtr run_kernel(const Step& step, std::span<const VectorPtr> arguments, const Frame& frame) {
    const std::size_t before = frame.failures.size();
    VectorPtr result = step.kernel.run({arguments, frame.size(), step.type, frame.failures});
    if (frame.selection.empty()) return result;
    for (Failure& failure : std::span(frame.failures).subspan(before)) failure.row = frame.selection[failure.row];
    return result;
}

VectorPtr run_eager(const Step& step, VectorPtr first, const Frame& frame) {
    std::vector<VectorPtr> arguments;
    arguments.reserve(1 + step.operands.size());
    arguments.push_back(std::move(first));
    for (const Node& operand : step.operands) arguments.push_back(evaluate_in(operand, frame));
    return run_kernel(step, arguments, frame);
}

VectorPtr run_logic(const Step& step, VectorPtr left, const Frame& frame) {
    const Bool decisive = step.evaluation == Evaluation::unless_true ? 1 : 0;
    const Reader<Bool> values(*left);
    Choice right(frame.size());
    const RowList decided = right.split(
        [&](std::uint32_t, std::uint32_t row) { return values[row] == decisive && !left->is_null(at(*left, row)); });
    if (right.open().empty()) return left;
    right.assign(decided, Branch(left));
    right.assign(right.open(), Branch(step.operands.front(), frame, right.open()));
    return run_kernel(step, std::array{left, right.finish()}, frame);
}

VectorPtr run_coalesce(const Step& step, VectorPtr first, const Frame& frame) {
    if (!first->may_have_nulls()) return first;
    Choice choice(frame.size());
    Branch branch(std::move(first));
    choice.assign(choice.open(), branch);
    for (const Node& operand : step.operands) {
        choice.split(
            [&](std::uint32_t index, std::uint32_t row) { return !branch.values->is_null(branch.at(index, row)); });
        if (choice.open().empty()) break;
        branch = Branch(operand, frame, choice.open());
        choice.assign(choice.open(), branch);
    }
    return choice.finish();
}

VectorPtr run_case(const Step& step, const VectorPtr& first, const Frame& frame) {
    Choice choice(frame.size());
    const auto take_where = [&](const Branch& condition, const Node& result, bool is_dense) {
        const Reader<Bool> holds(*condition.values);
        const RowList rows = choice.split(
            [&](std::uint32_t index, std::uint32_t row) { return holds[is_dense ? index : condition.at(index, row)]; });
        if (!rows.empty()) choice.assign(rows, Branch(result, frame, rows));
    };
    auto operand = step.operands.begin();
    if (step.evaluation == Evaluation::searched_case) take_where(Branch(first), *operand++, false);
    for (; operand + 1 != step.operands.end() && !choice.open().empty(); operand += 2) {
        const Branch when(operand[0], frame, choice.open());
        if (step.evaluation == Evaluation::searched_case) {
            take_where(when, operand[1], false);
            continue;
        }
        const std::array sides{Branch(first).only(choice.open()), when.only(choice.open())};
        const Type boolean(Kind::boolean);
        take_where(Branch(step.kernel.run({sides, choice.open().size(), boolean, frame.failures})), operand[1], true);
    }
    if (!choice.open().empty()) choice.assign(choice.open(), Branch(step.operands.back(), frame, choice.open()));
    return choice.finish();
}

VectorPtr read_source(const Node& node, const Frame& frame) {
    if (node.constant) return node.constant;
    KEYLINE_CHECK(node.variable < frame.inputs.variables.size() && frame.inputs.variables[node.variable]);
    const VectorPtr* column = &frame.inputs.variables[node.variable];
    for (const std::string& name : node.path) {
        const std::optional<std::size_t> field = (*column)->type().find(name);
        KEYLINE_CHECK(field.has_value());
        column = &(*column)->children()[*field];
    }
    KEYLINE_CHECK((*column)->size() == frame.inputs.size);
    return frame.selection.empty() ? *column : row::take(**column, frame.selection);
}

VectorPtr evaluate_in(const Node& node, const Frame& frame) {
    VectorPtr value = read_source(node, frame);
    for (const Step& step : node.steps) {
        switch (step.evaluation) {
            case Evaluation::eager: value = run_eager(step, std::move(value), frame); break;
            case Evaluation::unless_false:
            case Evaluation::unless_true: value = run_logic(step, std::move(value), frame); break;
            case Evaluation::coalesce: value = run_coalesce(step, std::move(value), frame); break;
            case Evaluation::searched_case:
            case Evaluation::simple_case: value = run_case(step, value, frame); break;
        }
    }
    return value;
}

}  // namespace

VectorPtr evaluate(const Node& node, const Inputs& inputs, Failures& failures) {
    if (inputs.size == 0) return row::all_null(node.type(), 0);
    Failures found;
    VectorPtr values = without_failed(spread(evaluate_in(node, {inputs, {}, found}), inputs.size), found);
    row::add_failures(failures, std::move(found));
    return values;
}

}  // namespace keyline::expr
