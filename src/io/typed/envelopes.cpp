#include "dataflow/packed/relations.hpp"
#include "io/typed/endpoints.hpp"
#include "io/upserts.hpp"
#include "row/column.hpp"

#include <keyline/detail/typed/table_files.hpp>

#include <functional>

namespace keyline::io {
namespace {

using detail::PackedRows;
using detail::RowPacking;
using row::VectorPtr;

/// Turns a source's changes into the upserts of `add_latest`.
class PackUpserts final : public detail::Logic {
public:
    PackUpserts(Reading reading, RowPacking packing) : reading_(std::move(reading)), packing_(std::move(packing)) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        const Upserts upserts = upserts_of(in, out.failures);
        const std::size_t size = upserts.origins.size();
        const auto packed = std::make_unique<PackedRows>();
        upserts.add_hints(*packed);
        const ColumnPtr keys = reading_.keys->make(size);
        const ColumnPtr values = reading_.values.make(size);
        const ObjectsIn key_objects(*reading_.keys, *keys);
        const ObjectsIn value_objects(reading_.values, *values);
        ByteRows& rows = packed->parts.front();
        Failures misfits;
        detail::each_row(size, misfits, [&](std::size_t row) {
            while (rows.size() < row) rows.end_row();
            if (packed->tag(row) == PackedRows::clears) return;
            read_object(reading_.keys->type, reading_.keys->type.name, *upserts.keys, row, key_objects[row]);
            if (upserts.absent->values<std::uint8_t>()[row] != 0) return;
            read_row(*upserts.rows, row, packed->parts.size() > 1 ? packed->parts[1][row] : "", value_objects[row]);
            packing_.pack(rows, value_objects[row]);
        });
        while (rows.size() < size) rows.end_row();

        const Array<std::uint32_t> good = upserts.without(std::move(misfits), out.failures);
        out.values = packed->take(good);
        out.keys = keys->take(good);
        out.rows = detail::gather(upserts.origins, good);
    }

private:
    Upserts upserts_of(const Records& in, Failures& failures) const {
        const Changes changes = Changes::in(*row::RowColumn::in(in.values).vectors.front());
        const Wrapping& wrapping = reading_.source.wrapping;
        const std::optional<std::size_t> field = reading_.key_field;
        if (!field) return {changes, wrapping, row::RowColumn::in(in.keys).vectors.front(), nullptr, failures};
        const VectorPtr old_keys =
            wrapping.envelope == Envelope::debezium ? changes.before->children()[*field] : nullptr;
        return {changes, wrapping, changes.after->children()[*field], old_keys, failures};
    }

    void read_row(const row::Vector& rows, std::size_t row, std::string_view unchanged, void* object) const {
        const Description& record = reading_.values.type;
        if (unchanged.empty()) return read_object(record, "value", rows, row, object);
        for (std::size_t field = 0; field < record.members.size(); ++field) {
            const Description& member = record.members[field];
            if (unchanged[field] == 0) read_object(member, member.name, rows.child(field), row, member.locate(object));
        }
    }

    Reading reading_;
    RowPacking packing_;
};

/// Takes the fields that are marked in `unchanged` from the row before.
void patch_row(const ColumnDescription& values, const RowPacking& packing, std::string_view before,
               std::string_view after, std::string_view unchanged, Array<char>& out) {
    if (before.empty()) refuse_unknown_column(type_of(values.type), unchanged);
    const ColumnPtr column = values.make(2);
    const ObjectsIn objects(values, *column);
    packing.unpack(before, objects[0]);
    packing.unpack(after, objects[1]);
    for (std::size_t field = 0; field < values.type.members.size(); ++field) {
        const Description& member = values.type.members[field];
        if (unchanged[field] == 0) continue;
        const row::Type type = type_of(member);
        Failures failures;  // What was read can be written.
        const Part kept{member.locate(objects[0]), 0};
        read_object(member, member.name, *to_vector(member, type, {&kept, 1}, failures), 0, member.locate(objects[1]));
    }
    ByteRows patched;
    packing.pack(patched, objects[1]);
    out.append(patched[0]);
}

class WriteChanges final : public detail::Logic {
public:
    WriteChanges(Writing writing, ColumnDescription changes, Envelope envelope)
        : writing_(std::move(writing)), changes_(std::move(changes)), envelope_(envelope) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        const Array<Part> old_values = side(0, in);
        const Array<Part> new_values = side(1, in);
        const auto ops = std::make_shared<row::Vector>(row::Type(row::Kind::string), in.size);
        for (std::size_t row = 0; row < in.size; ++row) {
            ops->values<std::string_view>()[row] = old_values[row].object == nullptr   ? "c"
                                                   : new_values[row].object == nullptr ? "d"
                                                                                       : "u";
        }
        const VectorPtr after = writing_.rows(new_values, in, out.failures);
        const VectorPtr before = envelope_ == Envelope::upsert ? after : writing_.rows(old_values, in, out.failures);
        writing_.hand_over(row::make_record(change_type(after->type()), in.size, {ops, before, after}), in,
                           out.failures);
    }

private:
    /// The old or the new values, with null for one that is absent.
    Array<Part> side(std::size_t member, const Records& in) const {
        const Description& optional = changes_.type.members[member];
        Array<Part> parts = ObjectsIn(changes_, *in.values).parts(in.size);
        for (Part& part : parts) {
            const void* const value = optional.locate(const_cast<void*>(part.object));
            part.object = optional.count(value) == 0 ? nullptr : optional.elements(value);
        }
        return parts;
    }

    Writing writing_;
    ColumnDescription changes_;
    Envelope envelope_;
};

}  // namespace
}  // namespace keyline::io

namespace keyline::detail {

Link read_table_rows(const std::shared_ptr<Plan>& plan, const Address& address, const Spelling& spelling,
                     ColumnDescription keys, ColumnDescription values, RowPacking packing) {
    const io::Reading reading(address, spelling, std::move(keys), std::move(values));
    const bool is_debezium = spelling.envelope == Envelope::debezium;
    if (is_debezium && reading.values.type.kind != Description::Kind::record) {
        throw Error("the rows of a Debezium table are structs with KEYLINE_FIELDS");
    }
    const Link source = Link::of_source(plan, io::add_source(plan->edit(), reading.source), false);
    const Link packed =
        source.transform({.name = "read",
                          .make = [reading, packing] { return std::make_unique<io::PackUpserts>(reading, packing); },
                          .sets_keys = true,
                          .expands = is_debezium && reading.key_field});
    const Link upserts = reading.timed(packed.named_as(source)).named_as(source);
    LatestSpec latest{.step = packing.step, .may_clear = is_debezium};
    if (is_debezium) latest.patch = std::bind_front(io::patch_row, reading.values, std::move(packing));
    return upserts.at(add_latest(plan->edit(), upserts.node, std::move(latest)));
}

Link write_changes(const Link& input, const Address& address, const Spelling& spelling,
                   std::optional<ColumnDescription> keys, ColumnDescription changes) {
    const io::Writing writing(address, spelling, std::move(keys), changes.type.members.front().members.front());
    const auto envelope = spelling.envelope == Envelope::upsert ? io::Envelope::upsert : io::Envelope::debezium;
    return writing.add(input, [writing, changes = std::move(changes), envelope] {
        return std::make_unique<io::WriteChanges>(writing, changes, envelope);
    });
}

}  // namespace keyline::detail
