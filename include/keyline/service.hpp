#pragma once

#include <keyline/detail/calls.hpp>
#include <keyline/stream.hpp>

#include <future>

namespace keyline {

/// No two requests of a job have the same, not even in different runs.
using RequestId = std::uint64_t;

/// What the function of a service is given. Each request has the time of its arrival, and a watermark follows that.
template <class T>
using Requests = KeyedSingleton<RequestId, T, Bound::bounded_value>;

struct ServiceOptions {
    /// For a request that waits in a join, a window or the like.
    Duration timeout = std::chrono::seconds(5);
    /// Of the bodies of HTTP requests and responses. If they have no type, JSON.
    Format request_format{};
    Format response_format{};
};

namespace detail {

template <class Request, class Response>
class TypedCalls final : public Calls {
public:
    static std::unique_ptr<Calls> make() { return std::make_unique<TypedCalls>(); }

    void add(void* request, void* promise) override {
        requests_.push_back(std::move(*static_cast<Request*>(request)));
        promises_.push_back(std::move(*static_cast<std::promise<Response>*>(promise)));
    }
    std::size_t size() const override { return promises_.size(); }
    ColumnPtr take_requests() override { return ValuesOf<Request>::of(std::move(requests_)); }
    void fulfil(std::size_t call, Column& responses, std::size_t row) override {
        promises_[call].set_value(std::move(ValuesOf<Response>::in(responses).data()[row]));
    }
    void fail(std::size_t call, std::exception_ptr error) override { promises_[call].set_exception(std::move(error)); }

private:
    Objects<Request> requests_;
    std::vector<std::promise<Response>> promises_;
};

/// The source of a service, and later its sink. These throw `Error` if the address or a format is wrong.
struct ServiceEnds {
    /// It listens if it is given an address, and then has to be told how requests and responses are spelled.
    ServiceEnds(const std::shared_ptr<Plan>& plan, MakeCalls make_calls, const Address* address,
                std::optional<ColumnDescription> requests, ServiceOptions options);
    void answer(const Link& responses, std::optional<ColumnDescription> described) const;

    std::shared_ptr<CallQueue> calls;
    ServiceOptions options;
    /// Keyed by their ids.
    Link requests;
};

template <class Responses>
auto stream_of_responses(const Responses& responses) {
    static_assert(std::is_same_v<typename Responses::Key, RequestId>,
                  "keyline: the responses of a service must be keyed by their kl::RequestId; after key_by, keep the id "
                  "in the value and return kl::KeyValue{id, response}");
    if constexpr (requires { Responses::bound; })
        return responses.entries();
    else
        return responses;
}

template <class Request, class F>
using ResponseOf =
    typename decltype(stream_of_responses(std::declval<std::invoke_result_t<F&, Requests<Request>>>()))::Value;

}  // namespace detail

/// A function from requests to responses that is part of a job. Any thread may use it, and copies are the same service.
template <class Request, class Response>
class Service {
public:
    /// Names its source in messages and checkpoints.
    Service name(std::string name) const {
        source_.rename(std::move(name));
        return *this;
    }

    /// The future has the response, or throws `CallError`. Calls wait until the job starts, and fail once it has
    /// stopped. This blocks while a running job is far behind, so the job's own functions must not use it.
    std::future<Response> call(Request request) const {
        std::promise<Response> promise;
        std::future<Response> future = promise.get_future();
        detail::push_call(*calls_, &request, &promise);
        return future;
    }

private:
    friend struct detail::Internals;

    template <class F>
    Service(const detail::ServiceEnds& ends, F& f, std::optional<detail::ColumnDescription> responses)
        : calls_(ends.calls), source_(ends.requests) {
        const detail::Link appearing = detail::add_step<detail::MapLogic, RequestId, Request>(
            ends.requests, "requests",
            [](const RequestId&, Request& request) { return Change<Request>{{}, std::move(request)}; });
        const auto requests = detail::handle_of<Bound::bounded_value, RequestId, Request>(
            {std::make_shared<detail::TableNode>(appearing),
             detail::not_stored<RequestId, Request>("requests are not kept, so they cannot be read")});
        ends.answer(detail::Internals::link(detail::stream_of_responses(f(requests))), std::move(responses));
    }

    std::shared_ptr<detail::CallQueue> calls_;
    detail::Link source_;
};

}  // namespace keyline
