#include "io/typed/endpoints.hpp"

namespace keyline::io {
namespace {

class ReadObjects final : public detail::Logic {
public:
    explicit ReadObjects(Reading reading) : reading_(std::move(reading)) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        reading_.make_objects(in, out.failures);
    }

private:
    Reading reading_;
};

class WriteObjects final : public detail::Logic {
public:
    WriteObjects(Writing writing, ColumnDescription values)
        : writing_(std::move(writing)), values_(std::move(values)) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        writing_.hand_over(writing_.rows(ObjectsIn(values_, *in.values).parts(in.size), in, out.failures), in,
                           out.failures);
    }

private:
    Writing writing_;
    ColumnDescription values_;
};

}  // namespace
}  // namespace keyline::io

namespace keyline::detail {

Link read_records(const std::shared_ptr<Plan>& plan, const Address& address, const Spelling& spelling,
                  std::optional<ColumnDescription> keys, ColumnDescription values) {
    const io::Reading reading(address, spelling, std::move(keys), std::move(values));
    io::SourceSpec spec = reading.source;
    spec.vet = [reading](Records& records, Failures& failures) {
        const Array<std::uint32_t> rows = dataflow::row_range(0, records.size);
        Records copy{records.size, records.values->copy(rows), records.keys ? records.keys->copy(rows) : nullptr};
        reading.make_objects(copy, failures);
    };
    const Link source = Link::of_source(plan, io::add_source(plan->edit(), spec), false);
    const Link objects = source.transform(
        {"read", [reading] { return std::make_unique<io::ReadObjects>(reading); }, reading.keys.has_value()});
    return reading.timed(objects.named_as(source)).named_as(source);
}

Link write_records(const Link& input, const Address& address, const Spelling& spelling,
                   std::optional<ColumnDescription> keys, ColumnDescription values) {
    const io::Writing writing(address, spelling, std::move(keys), values.type);
    return writing.add(
        input, [writing, values = std::move(values)] { return std::make_unique<io::WriteObjects>(writing, values); });
}

}  // namespace keyline::detail
