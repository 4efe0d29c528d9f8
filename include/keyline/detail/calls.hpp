#pragma once

#include <keyline/detail/column.hpp>
#include <keyline/error.hpp>

#include <exception>
#include <memory>

namespace keyline::detail {

/// Some calls of one service: their requests, and the promises of their responses.
class Calls {
public:
    virtual ~Calls() = default;

    /// Moves both in.
    virtual void add(void* request, void* promise) = 0;
    virtual std::size_t size() const = 0;
    /// Called once, after the last `add`.
    virtual ColumnPtr take_requests() = 0;
    /// Moves the response out of its row.
    virtual void fulfil(std::size_t call, Column& responses, std::size_t row) = 0;
    virtual void fail(std::size_t call, std::exception_ptr error) = 0;
};

using MakeCalls = std::unique_ptr<Calls> (*)();

class CallQueue;

/// As `Calls::add`.
void push_call(CallQueue& queue, void* request, void* promise);

}  // namespace keyline::detail
