#pragma once

#include <keyline/detail/typed/description.hpp>

#include <array>
#include <deque>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

// The job runner as a library, `keyline-runner`. It is for the code that `keyline generate` writes.
namespace keyline::detail {

/// One shard's calls of one function.
class FunctionCalls {
public:
    virtual ~FunctionCalls() = default;

    /// Where the next call's argument goes.
    virtual void* argument(std::size_t index) = 0;
    /// Gives the result, which stays where it is until `clear`.
    virtual const void* call() = 0;
    virtual void clear() = 0;
};

template <class Result, class... Arguments>
class FunctionCallsOf final : public FunctionCalls {
public:
    explicit FunctionCallsOf(Result (*function)(Arguments...)) : function_(function) {}

    void* argument(std::size_t index) override {
        return std::apply([&](Arguments&... each) { return std::array{static_cast<void*>(&each)...}[index]; },
                          arguments_);
    }
    const void* call() override { return &results_.emplace_back(std::apply(function_, std::move(arguments_))); }
    void clear() override { results_.clear(); }

private:
    Result (*function_)(Arguments...);
    std::tuple<Arguments...> arguments_;
    std::deque<Result> results_;
};

template <class K, class V>
std::vector<Description> keyline_fields(FieldsOf<KeyValue<K, V>>) {
    using Record = KeyValue<K, V>;
    return {member<Record, &Record::key>("key"), member<Record, &Record::value>("value")};
}

/// The code for one of a job file's `functions`.
struct CompiledFunction {
    template <class Result, class... Arguments>
    CompiledFunction(const char* name, const char* signature, Result (*function)(Arguments...))
        : name(name),
          signature(signature),
          arguments{describe<Arguments>()...},
          result(describe<Result>()),
          make([function] { return std::make_unique<FunctionCallsOf<Result, Arguments...>>(function); }) {}

    std::string name;
    /// What the job file declared when the code was generated.
    std::string signature;
    std::vector<Description> arguments;
    Description result;
    Factory<FunctionCalls> make;
};

/// The whole of `main`, for a runner with all of `keyline`'s commands. `library` is the pkg-config file of the library
/// that it was built with, for the projects that it generates in turn. If that is empty, it looks beside itself.
int runner_main(int argc, const char* const* argv, const std::vector<CompiledFunction>& functions, const char* library);

}  // namespace keyline::detail
