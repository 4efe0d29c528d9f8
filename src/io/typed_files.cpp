#include "io/typed_endpoints.hpp"
#include "row/column.hpp"

#include <keyline/detail/typed/loops.hpp>

namespace keyline::io {
namespace {

class ReadObjects final : public detail::Logic {
public:
    explicit ReadObjects(Reading reading) : reading_(std::move(reading)) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        const ColumnDescription& values = reading_.values;
        const std::optional<ColumnDescription>& keys = reading_.keys;
        const row::VectorPtr rows = row::RowColumn::in(in.values).vectors.front();
        row::VectorPtr key_rows;
        if (keys)
            key_rows = reading_.key_field ? rows->children()[*reading_.key_field]
                                          : row::RowColumn::in(in.keys).vectors.front();
        // They replace the input's columns, so that the core leaves out the rows that fail.
        in.values = values.make(in.size);
        in.keys = keys ? keys->make(in.size) : nullptr;
        const ObjectsIn value_objects(values, *in.values);
        const ObjectsIn key_objects = keys ? ObjectsIn(*keys, *in.keys) : ObjectsIn();
        detail::each_row(in.size, out.failures, [&](std::size_t row) {
            read_object(values.type, "value", *rows, row, value_objects[row]);
            if (keys) read_object(keys->type, keys->type.name, *key_rows, row, key_objects[row]);
        });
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

Link read_file(const std::shared_ptr<Plan>& plan, const Address& address, const Spelling& spelling,
               std::optional<ColumnDescription> keys, ColumnDescription values) {
    const io::Reading reading(address, spelling, std::move(keys), std::move(values));
    const Link source = Link{plan}.at(io::add_source(plan->edit(), reading.source));
    const Link objects = source.transform(
        {"read", [reading] { return std::make_unique<io::ReadObjects>(reading); }, reading.keys.has_value()});
    return reading.timed(objects.named_as(source)).named_as(source);
}

Link write_file(const Link& input, const Address& address, const Spelling& spelling,
                std::optional<ColumnDescription> keys, ColumnDescription values) {
    const io::Writing writing(address, spelling, std::move(keys), values.type);
    return writing.add(
        input, [writing, values = std::move(values)] { return std::make_unique<io::WriteObjects>(writing, values); });
}

}  // namespace keyline::detail
