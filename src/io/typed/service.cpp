#include "io/faults.hpp"
#include "io/requests/call_queue.hpp"
#include "io/requests/reply.hpp"
#include "io/requests/spec.hpp"
#include "io/typed/endpoints.hpp"

#include <keyline/service.hpp>

namespace keyline::detail {
namespace {

io::SourceSpec served_source(const Address* address, std::optional<ColumnDescription> requests, const Format& format) {
    if (address == nullptr) return {.name = "service", .with_times = true, .is_timed_by_arrival = true};
    if (!io::requests::is_http(address->address)) throw Error("the address of a service is http://HOST:PORT/PATH");
    if (address->idle) throw Error("requests have the times of their arrival, so a service takes no `idle`");
    const io::Reading reading(*address, format, {}, std::move(*requests));
    io::SourceSpec source = reading.source;
    source.name = "service";
    source.vet = [reading](Records& records, Failures& failures) { reading.make_objects(records, failures); };
    return source;
}

}  // namespace

ServiceEnds::ServiceEnds(const std::shared_ptr<Plan>& plan, MakeCalls make_calls, const Address* address,
                         std::optional<ColumnDescription> described, ServiceOptions given)
    : calls(std::make_shared<CallQueue>(make_calls)), options(std::move(given)) {
    const NodeId source = io::requests::add_source(
        plan->edit(), served_source(address, std::move(described), options.request_format), calls);
    requests = Link::of_source(plan, source, true).watermark(Duration::zero());
    requests.named = source;
}

void ServiceEnds::answer(const Link& responses, std::optional<ColumnDescription> described) const {
    if (responses.plan != requests.plan) throw Error("the responses of a service must belong to its job");
    std::function<void(Records&, io::requests::Replies&, Failures&)> encode;
    if (described) {
        const io::Writing writing("-", options.response_format, {}, described->type);
        encode = [writing, values = *described, bodies = io::requests::BodyEncoding(writing.sink())](
                     Records& records, io::requests::Replies& replies, Failures& failures) {
            Records rows{records.size};
            const Array<io::Part> objects = io::ObjectsIn(values, *records.values).parts(records.size);
            writing.hand_over(writing.rows(objects, records, failures), rows, failures);
            Failures unwritten;
            bodies.encode(rows, replies, unwritten);
            failures.insert(failures.end(), unwritten.begin(), unwritten.end());
            io::keep_first_faults(failures, &Failure::row);
        };
    }
    const auto fill = [encode](Records& records, io::requests::Replies& replies, Failures& failures) {
        replies.requests.append({KeysOf<RequestId>::in(*records.keys).data(), records.size});
        if (encode) encode(records, replies, failures);
        replies.values = records.values->take(dataflow::row_range(0, records.size));
    };
    io::requests::add_reply(responses.plan->edit(), responses.node,
                            {.name = "reply", .source = requests.named, .timeout = options.timeout, .fill = fill});
}

}  // namespace keyline::detail
