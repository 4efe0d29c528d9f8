#include "io/endpoints.hpp"
#include "job/endpoint.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

class Sink final : public Step {
public:
    Sink(const YamlNode& entries, Endpoint endpoint, const Shape& input)
        : entries_(entries), endpoint_(std::move(endpoint)) {
        shape_ = input;
        try {
            format::make_writer(endpoint_.format, input.value);
        } catch (const Error& error) {
            refuse_endpoint(entries, "format", error);
        }
        if (!input.table) return;
        const YamlNode& from = *entries.find("from")->one_or_many().front();
        from.refuse(
            fmt::format("`{}` is a table whose rows change, and a sink cannot take back what it wrote", from.text),
            "end its steps with `- final` for each key's last row, `- updates` for every new row, or "
            "`- changes` for deletions too");
    }

    Needs needs(const Needs& /*later*/) const override { return Needs::whole_value(); }

    Flow build(const Wiring& wiring) const override {
        try {
            return {io::add_sink(wiring.graph, wiring.input().node,
                                 {.name = entries_.name,
                                  .address = endpoint_.addresses.front(),
                                  .format = endpoint_.format,
                                  .type = shape_.value})};
        } catch (const Error& error) {
            refuse_endpoint(entries_, "write", error);
        }
    }

private:
    const YamlNode& entries_;
    Endpoint endpoint_;
};

}  // namespace

std::unique_ptr<Step> make_sink(const YamlNode& entries, Endpoint endpoint, const Shape& input) {
    return std::make_unique<Sink>(entries, std::move(endpoint), input);
}

}  // namespace keyline::job
