#pragma once

#include "row/vector.hpp"

#include <functional>
#include <string>
#include <utility>

namespace keyline::expr {

using row::Int128;
using row::Interval;
using row::Kind;
using row::ListRange;
using row::Type;
using row::Vector;
using row::VectorPtr;

// What a row of each kind holds.
using Bool = std::uint8_t;
using Int = std::int64_t;
using Text = std::string_view;

/// One operation on one batch. An argument has `size` rows, or one that stands for them all.
struct Call {
    std::span<const VectorPtr> arguments;
    std::size_t size;
    const Type& type;    // Of the result, which has `size` rows.
    Failures& failures;  // In any order.

    const Vector& operator[](std::size_t index) const { return *arguments[index]; }
};

struct Kernel {
    std::function<VectorPtr(const Call&)> run;
    bool can_fail = false;
};

/// Where an argument holds `row`.
inline std::size_t at(const Vector& argument, std::size_t row) { return argument.size() == 1 ? 0 : row; }

/// An argument's values, by row.
template <class T>
class Reader {
public:
    explicit Reader(const Vector& argument)
        : values_(argument.values<T>().data()), mask_(argument.size() == 1 ? 0 : ~std::size_t{0}) {}
    T operator[](std::size_t row) const { return values_[row & mask_]; }

private:
    const T* values_;
    std::size_t mask_;
};

/// The place of one row's result.
class Cell {
public:
    Cell(Vector& out, Failures& failures, std::size_t row) : out_(out), failures_(failures), row_(row) {}

    /// Converts to the zeroed value that a null row holds.
    struct Nothing {
        template <class T>
        operator T() const {
            return T{};
        }
    };

    std::size_t row() const { return row_; }
    const Type& type() const { return out_.type(); }
    Arena& arena() const { return out_.arena(); }
    Text copy(std::span<const char> text) const { return arena().copy({text.data(), text.size()}); }
    Nothing null() const {
        out_.set_null(row_);
        return {};
    }

protected:
    Vector& out_;
    Failures& failures_;
    std::size_t row_;
};

/// The cell of a function that can fail. Asking for one is what marks a kernel as `can_fail`.
class Risky : public Cell {
public:
    using Cell::Cell;
    [[gnu::cold]] Nothing fail(std::string reason) const;
};

/// Makes null each row of `out` in which one of `arguments` is.
void inherit_nulls(std::span<const VectorPtr> arguments, Vector& out);

namespace lifting {

template <class Out, class Context, class... In>
struct Shape {
    static constexpr bool can_fail = std::is_same_v<Context, Risky>;

    template <class Function>
    static std::shared_ptr<Vector> run(const Call& call, const Function& function) {
        const auto arguments = call.arguments.first(sizeof...(In));
        auto out = std::make_shared<Vector>(call.type, call.size);
        [&]<std::size_t... Index>(std::index_sequence<Index...>) {
            if constexpr (std::is_void_v<Context>) {
                every_row(*out, function, Reader<In>(call[Index])...);
                inherit_nulls(arguments, *out);
            } else {
                inherit_nulls(arguments, *out);
                rows_not_null(*out, call.failures, function, Reader<In>(call[Index])...);
            }
        }(std::index_sequence_for<In...>());
        if constexpr (std::is_same_v<Out, Text>) {
            for (const VectorPtr& argument : arguments) out->keep_text_of(*argument);
        }
        return out;
    }

    template <class Function>
    static void every_row(Vector& out, Function function, Reader<In>... in) {
        Out* const values = out.values<Out>().data();
        for (std::size_t row = 0, size = out.size(); row < size; ++row) values[row] = function(in[row]...);
    }

    template <class Function>
    static void rows_not_null(Vector& out, Failures& failures, const Function& function, Reader<In>... in) {
        Out* const values = out.values<Out>().data();
        const std::uint8_t* const nulls = out.may_have_nulls() ? out.nulls().data() : nullptr;
        for (std::size_t row = 0, size = out.size(); row < size; ++row) {
            if (nulls == nullptr || nulls[row] == 0) values[row] = function(Context(out, failures, row), in[row]...);
        }
    }
};

template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, Bool, T>;

template <class Lambda, class Out, class... In>
Shape<Stored<Out>, void, In...> shape_of(Out (Lambda::*)(In...) const);
template <class Lambda, class Out, class... In>
Shape<Stored<Out>, Cell, In...> shape_of(Out (Lambda::*)(Cell, In...) const);
template <class Lambda, class Out, class... In>
Shape<Stored<Out>, Risky, In...> shape_of(Out (Lambda::*)(Risky, In...) const);

template <class Lambda>
using ShapeOf = decltype(shape_of(&Lambda::operator()));

}  // namespace lifting

/// Applies a lambda to each row of the call's first arguments. The result is null where one of those is.
/// A lambda that first takes a `Cell` or a `Risky` is spared such rows; any other is given their zeroed values.
template <class Lambda>
std::shared_ptr<Vector> each_row(const Call& call, const Lambda& lambda) {
    return lifting::ShapeOf<Lambda>::run(call, lambda);
}

/// The kernel that calls `each_row`.
template <class Lambda>
Kernel lift(const Lambda& lambda) {
    return {[lambda](const Call& call) -> VectorPtr { return each_row(call, lambda); },
            lifting::ShapeOf<Lambda>::can_fail};
}

/// `kernel`, with its first two arguments the other way round.
Kernel swapped(Kernel kernel);

/// An argument with a row for each of `size`.
VectorPtr spread(VectorPtr argument, std::size_t size);

/// A row of one of several vectors.
struct Pick {
    std::uint32_t part;
    std::uint32_t row;
};

/// The picked rows of one or more vectors of one type.
VectorPtr interleave(std::span<const VectorPtr> parts, std::span<const Pick> picks);

/// `values`, with the rows of `failures` null.
VectorPtr without_failed(VectorPtr values, const Failures& failures);

}  // namespace keyline::expr
