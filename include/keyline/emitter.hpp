#pragma once

#include <keyline/detail/typed/output.hpp>

namespace keyline {

/// Takes any number of outputs of one call of a function. `T` is a value, or a `KeyValue` to set the key as well.
/// If the function throws, what it emitted in that call is dropped.
template <class T>
class Emitter {
public:
    using Emitted = T;

    Emitter(const Emitter&) = delete;
    Emitter& operator=(const Emitter&) = delete;

    void emit(T output) { outputs_.add(std::move(output)); }
    void operator()(T output) { outputs_.add(std::move(output)); }

protected:
    friend struct detail::Internals;

    explicit Emitter(detail::Expansion<T>& outputs) : outputs_(outputs) {}

private:
    detail::Expansion<T>& outputs_;
};

}  // namespace keyline
