#include "format/avro/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace keyline::format::avro {
namespace {

using binary::Columns;
using binary::Place;
using row::Kind;

enum class Op : std::uint8_t {
    null,
    integer,  // These go to a column of their own kind with no call.
    float64,
    string,
    timestamp,
    decimal,
    skip_number,
    skip_bytes,
    choice,
    scalar,
    symbol,
    record,
    list,
    map_as_record,
    json,
    fallback,
    skip,
};

/// What is done with one of the writer's values, or for a field that the writer lacks.
struct Step {
    Op op;
    std::uint32_t depth = 0;
    Place* place = nullptr;
    const Node* node = nullptr;
    std::vector<Step> parts;
    std::int64_t unit = 0;  // Of a timestamp, in microseconds.
    /// An enum's symbols as the reader has them, or a default in Avro's encoding.
    std::vector<std::string> texts;
    std::unique_ptr<row::FieldFinder> finder;
};

bool answers_to(const auto& reader, const std::string& name) {
    return reader.name == name || std::ranges::count(reader.aliases, name) != 0;
}

/// The branch of the reader's union that a value goes to. With none, the value stays what the writer made it.
const Node& resolve(const Node& writer, const Node& reader) {
    const Node* best = reader.form == Form::choice ? &writer : &reader;
    for (const Node* const branch : reader.branches) {
        if (branch->form == writer.form && answers_to(*branch, writer.name)) return *branch;
        if (branch->form == writer.form && best == &writer) best = branch;
    }
    return *best;
}

class Compiler {
public:
    explicit Compiler(Columns& columns) : columns_(columns) {}

    Step compile(const Node& writer, const Node& stated_reader, Place& place, std::uint32_t depth) {
        binary::count_place(places_, depth);
        Step step{Op::json, depth, &place, &writer};
        if (writer.form == Form::choice) {
            step.op = Op::choice;
            for (const Node* branch : writer.branches)
                step.parts.push_back(compile(*branch, stated_reader, place, depth));
            return step;
        }
        const Node& resolved = resolve(writer, stated_reader);
        const Node& reader = resolved.form == writer.form ? resolved : writer;
        const Kind kind = place.column.kind();
        if (writer.form == Form::record && kind == Kind::record) {
            compile_record(writer, reader, step);
        } else if (writer.is_scalar()) {
            compile_scalar(writer, resolved, step);
        } else if (writer.element != nullptr && kind == Kind::list) {
            step.op = Op::list;
            step.parts.push_back(compile(*writer.element, *reader.element, *place.children.front(), depth + 1));
        } else if (writer.form == Form::map && kind == Kind::record) {
            step.op = Op::map_as_record;
            step.finder = std::make_unique<row::FieldFinder>(place.column.type());
            for (const auto& child : place.children)
                step.parts.push_back(compile(writer.value(), reader.value(), *child, depth + 1));
        }
        return step;
    }

private:
    static void compile_scalar(const Node& writer, const Node& reader, Step& step) {
        const Kind kind = step.place->column.kind();
        const bool is_whole = writer.form == Form::int32 || writer.form == Form::int64;
        // A count that the writer gave no meaning has the reader's.
        if (is_whole && writer.logical == Logical::none && reader.form >= writer.form && reader.form <= Form::int64)
            step.node = &reader;
        step.op = Op::scalar;
        if (writer.form == Form::null) step.op = Op::null;
        if (is_whole && kind == Kind::integer) step.op = Op::integer;
        if (writer.form == Form::float64 && kind == Kind::floating) step.op = Op::float64;
        if (writer.form == Form::string && kind == Kind::string) step.op = Op::string;
        if (writer.logical == Logical::decimal && writer.form == Form::bytes && kind == Kind::decimal)
            step.op = Op::decimal;
        const std::optional<int> decimals = step.node->logical == Logical::timestamp ? step.node->scale
                                            : step.node->logical == Logical::none
                                                ? row::epoch_decimals(step.place->column.type().spelling())
                                                : std::nullopt;
        if (is_whole && kind == Kind::timestamp && decimals && *decimals <= 6) {
            step.op = Op::timestamp;
            step.unit = static_cast<std::int64_t>(row::power_of_ten(6 - *decimals));
        }
        if (writer.form != Form::enumeration) return;
        step.op = Op::symbol;
        for (const std::string& symbol : writer.symbols) {
            const bool is_known = std::ranges::count(reader.symbols, symbol) != 0;
            step.texts.push_back(is_known ? symbol : reader.fallback_symbol.value_or(symbol));
        }
    }

    /// For each of the writer's fields, the reader's. Names come before aliases.
    static std::vector<const Field*> pair_fields(const Node& writer, const Node& reader) {
        std::map<std::string_view, const Field*> by_name;
        for (const Field& field : writer.fields) by_name.emplace(field.name, nullptr);
        for (const Field& field : reader.fields) {
            if (by_name.contains(field.name)) by_name[field.name] = &field;
        }
        for (const Field& field : reader.fields) {
            const auto alias = std::ranges::find_if(field.aliases, [&](const std::string& name) {
                return by_name.contains(name) && by_name[name] == nullptr;
            });
            if (!by_name.contains(field.name) && alias != field.aliases.end()) by_name[*alias] = &field;
        }
        std::vector<const Field*> pairs;
        pairs.reserve(writer.fields.size());
        for (const Field& field : writer.fields) pairs.push_back(by_name[field.name]);
        return pairs;
    }

    void compile_record(const Node& writer, const Node& reader, Step& step) {
        step.op = Op::record;
        std::vector<const Field*> fields = pair_fields(writer, reader);
        const std::set<const Field*> paired(fields.begin(), fields.end());
        for (std::size_t i = 0; i < fields.size(); ++i)
            fields[i] = fields[i] == nullptr ? &writer.fields[i] : fields[i];
        for (const Field& field : reader.fields) {
            if (field.fallback && !paired.contains(&field)) fields.push_back(&field);
        }
        std::vector<std::vector<std::string_view>> names;
        for (const Field* const field : fields) {
            names.emplace_back(1, field->name);
            names.back().insert(names.back().end(), field->aliases.begin(), field->aliases.end());
        }
        const std::vector<Place*> places = binary::match_fields(*step.place, names);
        for (std::size_t i = 0; i < fields.size(); ++i) {
            if (i < writer.fields.size()) {
                step.parts.push_back(
                    compile_field(*writer.fields[i].type, *fields[i]->type, places[i], step.depth + 1));
            } else if (places[i] != nullptr) {
                step.parts.push_back(compile_fallback(*fields[i], *places[i], step.depth + 1));
            }
        }
        const std::set<const Place*> filled(places.begin(), places.end());
        for (const auto& child : step.place->children) {
            if (!filled.contains(child.get())) step.parts.push_back({.op = Op::null, .place = child.get()});
        }
    }

    /// A field that nothing reads is only checked if its values might not fit.
    Step compile_field(const Node& writer, const Node& reader, Place* place, std::uint32_t depth) {
        const bool is_needed = place != nullptr && (columns_.is_carried(*place) || place->column.kind() == Kind::json ||
                                                    type_of(writer) != place->column.type());
        if (is_needed) return compile(writer, reader, *place, depth);
        const bool is_number = writer.form == Form::int32 || writer.form == Form::int64;
        const bool is_text = writer.form == Form::bytes || writer.form == Form::string;
        return {is_number ? Op::skip_number : is_text ? Op::skip_bytes : Op::skip, depth, nullptr, &writer};
    }

    Step compile_fallback(const Field& field, Place& place, std::uint32_t depth) {
        Array<char> encoded;
        try {
            write_absent(field, place.path, encoded);
        } catch (const Fault& fault) {
            throw Error(fmt::format("a default in the Avro schema is wrong: {}", fault.what()));
        }
        Step step{.op = Op::fallback, .texts = {std::string(stored::view(encoded))}};
        step.parts.push_back(compile(*field.type, *field.type, place, depth));
        return step;
    }

    Columns& columns_;
    std::size_t places_ = 0;
};

class Plan final : public binary::Plan {
public:
    Plan(Columns& columns, const Node& writer, const Node& reader) : columns_(columns), walker_(columns.zone()) {
        Place* place = &columns.root();
        const auto has_fields = [](const Node* node) { return node->form == Form::record || node->form == Form::map; };
        const bool is_plain = !has_fields(&writer) && std::ranges::none_of(writer.branches, has_fields);
        const bool is_only_json = place->children.size() == 1 && place->children.front()->path == "value" &&
                                  writer.form != Form::record && type_of(writer).kind() == Kind::json;
        // What is no record is the only field of one.
        is_wrapped_ = place->column.kind() == Kind::record && place->children.size() == 1 && (is_plain || is_only_json);
        if (is_wrapped_) place = place->children.front().get();
        place->seen = true;
        root_ = Compiler(columns).compile(writer, reader, *place, 0);
    }

    void read(Cursor& in, std::size_t row) override {
        walker_.start_record();
        if (is_wrapped_) columns_.root().column.set_present(row);
        root_.op == Op::record ? run_record(root_, in, row) : run(root_, in, row);
    }

    std::size_t empty_elements() const override { return walker_.empty_elements(); }

private:
    [[gnu::always_inline]] void run(const Step& first, Cursor& in, std::size_t row) {
        const Step& step = first.op == Op::choice ? first.parts[read_index(in, first.parts.size())] : first;
        switch (step.op) {
            case Op::null: return step.place->set_null(row);
            case Op::integer: return step.place->column.set(row, in.zigzag());
            case Op::float64: return step.place->column.set(row, in.fixed<double>());
            case Op::string: return Columns::set_string(*step.place, row, read_bytes(in));
            case Op::timestamp: return run_timestamp(step, in, row);
            case Op::decimal:
                return columns_.set(*step.place, row, binary::decimal_of(read_bytes(in), step.node->scale));
            case Op::skip_number: in.varint(); return;
            case Op::skip_bytes: read_bytes(in); return;
            case Op::skip: return walker_.skip(*step.node, in, step.depth);
            case Op::scalar: return run_scalar(step, in, row);
            case Op::record: return run_record(step, in, row);
            default: return run_other(step, in, row);
        }
    }

    /// A count that is out of range is read again the slow way, which says why.
    [[gnu::always_inline]] void run_timestamp(const Step& step, Cursor& in, std::size_t row) {
        const char* const begin = in.position();
        std::int64_t micros = 0;
        if (!__builtin_mul_overflow(in.zigzag(), step.unit, &micros) && micros >= row::first_epoch_micros &&
            micros <= row::last_epoch_micros) [[likely]] {
            return step.place->column.set(row, micros);
        }
        Cursor again({begin, in.position()});
        run_scalar(step, again, row);
    }

    [[gnu::noinline]] void run_record(const Step& step, Cursor& in, std::size_t row) {
        for (const Step& field : step.parts) run(field, in, row);
        step.place->column.set_present(row);
    }

    [[gnu::noinline]] void run_scalar(const Step& step, Cursor& in, std::size_t row) {
        Scalar value = walker_.read_scalar(*step.node, in);
        if (step.node->logical == Logical::uuid) value.text = columns_.keep(value.text);
        columns_.set(*step.place, row, value);
    }

    [[gnu::noinline]] void run_other(const Step& step, Cursor& in, std::size_t row) {
        if (step.op == Op::list) return run_list(step, in, row);
        if (step.op == Op::map_as_record) return run_map(step, in, row);
        if (step.op == Op::symbol) {
            const std::string_view symbol = columns_.keep(step.texts[read_index(in, step.texts.size())]);
            return columns_.set(*step.place, row, Scalar::of_text(Kind::string, symbol));
        }
        if (step.op == Op::fallback) {
            Cursor fallback(columns_.keep(step.texts.front()));
            return run(step.parts.front(), fallback, row);
        }
        walker_.write_json(*step.node, in, columns_.scratch(), step.depth);
        columns_.set_json(*step.place, row);
    }

    void run_list(const Step& step, Cursor& in, std::size_t row) {
        Place& list = *step.place;
        const std::uint32_t begin = list.elements;
        while (const std::size_t count = walker_.read_count(*step.node->element, in)) {
            for (std::size_t i = 0; i < count; ++i, ++list.elements) run(step.parts.front(), in, list.next_element());
        }
        list.column.set(row, row::ListRange{begin, list.elements - begin});
    }

    void run_map(const Step& step, Cursor& in, std::size_t row) {
        step.place->set_null(row);
        while (const std::size_t count = walker_.read_count(*step.node->element, in)) {
            for (std::size_t i = 0; i < count; ++i) {
                if (const auto match = step.finder->find(read_bytes(in))) {
                    step.place->children[match->field]->seen = true;
                    run(step.parts[match->field], in, row);
                } else {
                    walker_.skip(step.node->value(), in, step.depth + 1);
                }
            }
        }
        step.place->column.set_present(row);
    }

    Columns& columns_;
    Walker walker_;
    Step root_{};
    bool is_wrapped_ = false;
};

}  // namespace

std::unique_ptr<binary::Plan> Schema::plan(Columns& columns, const WireType* reader) const {
    const auto* const avro = dynamic_cast<const Schema*>(reader);
    return std::make_unique<Plan>(columns, *root_, avro == nullptr ? *root_ : avro->root());
}

}  // namespace keyline::format::avro
