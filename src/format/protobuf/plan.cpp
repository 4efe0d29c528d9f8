#include "format/protobuf/values.hpp"

#include <algorithm>

namespace keyline::format::protobuf {
namespace {

using binary::Columns;
using binary::Place;
using row::Kind;

/// Field numbers below this are found in a table.
constexpr std::uint32_t tabled_numbers = 512;

enum class Op : std::uint8_t { skip, single, list, map_as_record, json };
enum class ValueOp : std::uint8_t { int64, string, scalar, number_of_enum, symbol, record, json };

struct Step;

/// How one value goes to a place.
struct Value {
    ValueOp op = ValueOp::json;
    std::uint32_t depth = 0;
    Place* place = nullptr;
    const Message* message = nullptr;

    // For a record.
    std::vector<Step> fields;
    std::vector<Step*> by_number;
    std::vector<Place*> absent;
};

/// What is done with one field, and what the message that is being read has had for it so far. Fields come in any
/// order and may come again, so a single value is set only at the message's end.
struct Step {
    const Field* field = nullptr;
    Op op = Op::skip;
    Wire wire = Wire::varint;
    Place* place = nullptr;
    Value value;
    std::vector<Value> members;  // Of a map that is read as a record.
    std::unique_ptr<row::FieldFinder> finder;
    Item fallback;

    Item last;  // Its number is 0 if there has been none.
    std::string merged;
    std::uint32_t first_element = 0;
};

/// A field to read, and what the version that the job was written for has in its place. That may be null.
struct Pair {
    const Field* field;
    const Field* reader;

    const Message* inner_reader() const { return reader == nullptr ? nullptr : reader->message; }
};

/// A field that has kept its number and type under a new name is the same. Those that only the reader has are absent
/// from every message.
std::vector<Pair> pair_fields(const Message& writer, const Message* reader) {
    std::vector<Pair> pairs;
    pairs.reserve(writer.fields.size());
    for (const Field& field : writer.fields)
        pairs.push_back({&field, reader ? reader->field_named(field.name) : nullptr});
    if (reader == nullptr) return pairs;
    for (const Field& field : reader->fields) {
        if (writer.field_named(field.name) != nullptr) continue;
        const Field* const old = writer.field_numbered(field.number);
        if (old == nullptr && field.oneof < 0) pairs.push_back({&field, &field});
        if (old == nullptr || old->form != field.form) continue;
        Pair& pair = pairs[old - writer.fields.data()];
        if (pair.reader == nullptr) pair.reader = &field;
    }
    return pairs;
}

class Compiler {
public:
    explicit Compiler(Columns& columns) : columns_(columns) {}

    /// `places` has one for each pair, or null.
    Value compile_fields(const Message& message, const std::vector<Pair>& pairs, Place& place,
                         const std::vector<Place*>& places, std::uint32_t depth) {
        Value value{ValueOp::record, depth, &place, &message};
        for (std::size_t i = 0; i < places.size(); ++i) {
            const Field& field = *pairs[i].field;
            const bool is_needed =
                places[i] != nullptr && (columns_.is_carried(*places[i]) || type_of(field) != places[i]->column.type());
            if (is_needed || field.oneof >= 0)
                value.fields.push_back(
                    compile_field(field, pairs[i].inner_reader(), is_needed ? places[i] : nullptr, depth + 1));
        }
        for (Step& step : value.fields) {
            const std::size_t number = step.field->number;
            if (number >= tabled_numbers) continue;
            value.by_number.resize(std::max(value.by_number.size(), number + 1));
            value.by_number[number] = &step;
        }
        for (const auto& child : place.children) {
            const bool is_field = place.column.kind() == Kind::record;
            if (is_field && std::ranges::count(places, child.get()) == 0) value.absent.push_back(child.get());
        }
        return value;
    }

    Value compile_message(const Message& message, const Message* reader, Place& place, std::uint32_t depth) {
        if (place.column.kind() != Kind::record || message.known > Known::none) {
            return {ValueOp::json, depth, &place, &message};
        }
        const std::vector<Pair> pairs = pair_fields(message, reader);
        std::vector<std::vector<std::string_view>> names;
        names.reserve(pairs.size());
        for (const Pair& pair : pairs)
            names.push_back({(pair.reader ? pair.reader : pair.field)->name, pair.field->name});
        return compile_fields(message, pairs, place, binary::match_fields(place, names), depth);
    }

private:
    Value compile_value(const Field& field, const Message* reader, Place& place, std::uint32_t depth) {
        binary::count_place(places_, depth);
        const Kind kind = place.column.kind();
        if (!field.is_scalar() || (field.message != nullptr && kind == Kind::record)) {
            return compile_message(*field.message, reader, place, depth);
        }
        Value value{ValueOp::scalar, depth, &place};
        if (field.form == Form::int64 && kind == Kind::integer) value.op = ValueOp::int64;
        if (field.form == Form::string && kind == Kind::string) value.op = ValueOp::string;
        if (field.form == Form::enumeration)
            value.op = kind == Kind::integer ? ValueOp::number_of_enum : ValueOp::symbol;
        return value;
    }

    Step compile_field(const Field& field, const Message* reader, Place* place, std::uint32_t depth) {
        Step step{&field, Op::skip, wire_of(field.form), place};
        if (place == nullptr) return step;
        const Kind kind = place->column.kind();
        step.op = Op::json;
        if (!field.is_repeated) {
            step.op = Op::single;
            step.value = compile_value(field, reader, *place, depth);
            if (Cursor fallback(field.fallback); fallback.left() != 0) step.fallback = read_item(fallback);
        } else if (kind == Kind::list) {
            step.op = Op::list;
            step.value = compile_value(field, reader, *place->children.front(), depth + 1);
        } else if (field.is_map && kind == Kind::record) {
            step.op = Op::map_as_record;
            step.finder = std::make_unique<row::FieldFinder>(place->column.type());
            for (const auto& child : place->children)
                step.members.push_back(compile_value(field.message->fields[1], nullptr, *child, depth + 1));
        }
        return step;
    }

    Columns& columns_;
    std::size_t places_ = 0;
};

class Plan final : public binary::Plan {
public:
    Plan(Columns& columns, const Message& message, const Message* reader) : columns_(columns) {
        Place& root = columns.root();
        // A plain key is the only field of its message.
        const bool is_unwrapped =
            root.column.kind() != Kind::record && root.column.kind() != Kind::json && message.fields.size() == 1;
        root_ = is_unwrapped
                    ? Compiler(columns).compile_fields(message, pair_fields(message, nullptr), root, {&root}, 0)
                    : Compiler(columns).compile_message(message, reader, root, 0);
    }

    void read(Cursor& in, std::size_t row) override {
        const std::string_view bytes = in.bytes(in.left());
        root_.op == ValueOp::record ? read_record(root_, bytes, row) : read_json(root_, bytes, row);
    }

private:
    [[gnu::always_inline]] void set(Value& value, const Field& field, const Item& item, std::size_t row) {
        Place& place = *value.place;
        switch (value.op) {
            case ValueOp::int64: return place.column.set(row, static_cast<std::int64_t>(item.bits));
            case ValueOp::number_of_enum:
                return place.column.set<std::int64_t>(row, static_cast<std::int32_t>(item.bits));
            case ValueOp::string: return Columns::set_string(place, row, item.bytes);
            case ValueOp::record: return read_record(value, item.bytes, row);
            case ValueOp::json: return read_json(value, item.bytes, row);
            default: return set_scalar(value, field, item, row);
        }
    }

    [[gnu::noinline]] void set_scalar(const Value& value, const Field& field, const Item& item, std::size_t row) {
        Scalar scalar = read_scalar(field, item);
        if (value.op == ValueOp::symbol) scalar.text = columns_.keep(scalar.text);
        columns_.set(*value.place, row, scalar);
    }

    [[gnu::noinline]] void read_json(const Value& value, std::string_view bytes, std::size_t row) {
        write_message_json(*value.message, bytes, columns_.scratch(), value.depth);
        columns_.set_json(*value.place, row);
    }

    [[gnu::noinline]] void read_record(Value& record, std::string_view bytes, std::size_t row) {
        record.place->column.set_present(row);
        for (Place* const absent : record.absent) absent->set_null(row);
        for (Step& step : record.fields) {
            step.last.number = 0;
            if (step.op == Op::list) step.first_element = step.place->elements;
            if (step.op != Op::map_as_record) continue;
            step.place->set_null(row);
            step.place->column.set_present(row);
        }
        for (Cursor in(bytes); in.left() != 0;) {
            const Item item = read_item(in, record.depth);
            Step* const step =
                item.number < record.by_number.size() ? record.by_number[item.number] : search(record, item);
            if (step == nullptr) continue;
            if (step->op == Op::single && step->wire == item.wire && step->last.number == 0 && step->field->oneof < 0) {
                step->last = item;
            } else {
                add(record, *step, item, row);
            }
        }
        for (Step& step : record.fields) {
            if (step.op == Op::single && step.last.number != 0) {
                if (step.last.bytes.data() == step.merged.data()) step.last.bytes = columns_.keep(step.merged);
                set(step.value, *step.field, step.last, row);
            } else {
                finish(record, step, bytes, row);
            }
        }
    }

    static Step* search(Value& record, const Item& item) {
        if (item.number < tabled_numbers) return nullptr;
        const auto found =
            std::ranges::find(record.fields, item.number, [](const Step& step) { return step.field->number; });
        return found == record.fields.end() ? nullptr : &*found;
    }

    void add(Value& record, Step& step, const Item& item, std::size_t row) {
        const Field& field = *step.field;
        if (step.op == Op::list) {
            return each_value(field, item, [&](const Item& element) {
                set(step.value, field, element, step.place->next_element());
                ++step.place->elements;
            });
        }
        if (step.op == Op::json) return;
        check_wire(field, item);
        if (step.op == Op::map_as_record) return add_member(step, item.bytes, row);
        for (Step& other : record.fields) {
            if (field.oneof >= 0 && other.field->oneof == field.oneof && &other != &step) other.last.number = 0;
        }
        if (step.last.number == 0 || field.message == nullptr) {
            step.last = item;
            return;
        }
        // A message that comes in parts is all of them, one after another.
        if (step.last.bytes.data() != step.merged.data()) step.merged = step.last.bytes;
        step.last.bytes = step.merged += item.bytes;
    }

    void add_member(Step& step, std::string_view entry, std::size_t row) {
        const std::vector<Field>& fields = step.field->message->fields;
        Item parts[2];
        for (Cursor in(entry); in.left() != 0;) {
            const Item item = read_item(in);
            if (item.number <= 2) check_wire(fields[item.number - 1], parts[item.number - 1] = item);
        }
        Array<char>& key = columns_.scratch();
        binary::write_plain(read_scalar(fields[0], parts[0]), key);
        const auto match = step.finder->find(stored::view(key));
        if (match) set(step.members[match->field], fields[1], parts[1], row);
    }

    void finish(const Value& record, Step& step, std::string_view bytes, std::size_t row) {
        if (step.op == Op::list) {
            step.place->column.set(row, row::ListRange{step.first_element, step.place->elements - step.first_element});
        } else if (step.op == Op::json) {
            write_field_json(*record.message, *step.field, bytes, columns_.scratch(), record.depth + 1);
            columns_.set_json(*step.place, row);
        } else if (step.op == Op::single && step.fallback.number == 0) {
            step.place->set_null(row);
        } else if (step.op == Op::single) {
            Item fallback = step.fallback;
            fallback.bytes = columns_.keep(fallback.bytes);
            set(step.value, *step.field, fallback, row);
        }
    }

    Columns& columns_;
    Value root_;
};

}  // namespace

std::unique_ptr<binary::Plan> Message::plan(Columns& columns, const WireType* reader) const {
    // A topic may hold several kinds of message, whose numbers have nothing to do with each other.
    const auto* const version = dynamic_cast<const Message*>(reader);
    return std::make_unique<Plan>(columns, *this, version != nullptr && version->name == name ? version : nullptr);
}

}  // namespace keyline::format::protobuf
