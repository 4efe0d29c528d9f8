#include "format/protobuf/values.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format::protobuf {
namespace {

using row::Kind;
using row::Type;
using row::Vector;

enum class WriteOp : std::uint8_t { scalar, record, list, record_as_map, json_value, json_field };

/// How one field, or one value of a repeated field, is written from one column.
struct WriteStep {
    WriteOp op;
    const Field* field = nullptr;
    std::string path;
    std::size_t child = 0;  // As a field: which of the record's it is.
    std::vector<WriteStep> parts;
};

WriteStep compile_field(const Field& field, const Type& type, const std::string& path);

/// In the order of their numbers, as other writers have them.
std::vector<WriteStep> compile_fields(const Message& message, const Type& record, const std::string& path) {
    std::vector<row::Field> names;
    names.reserve(message.fields.size());
    for (const Field& field : message.fields) names.push_back({field.name, {}});
    const row::FieldFinder finder(Type::record(std::move(names)));
    std::map<std::uint32_t, WriteStep> by_number;
    for (std::size_t child = 0; child < record.fields().size(); ++child) {
        const auto& [name, type] = record.fields()[child];
        const std::string inner = binary::path_to(path, name);
        const auto match = finder.find(name);
        if (!match || by_number.contains(message.fields[match->field].number)) {
            throw Error(
                fmt::format("the message {} has no field \"{}\"; `drop` it, or add it there", message.name, inner));
        }
        const Field& field = message.fields[match->field];
        by_number.emplace(field.number, compile_field(field, type, inner)).first->second.child = child;
    }
    for (const Field& field : message.fields) {
        if (!field.is_required || by_number.contains(field.number)) continue;
        throw Error(fmt::format("the message {} needs the field \"{}\", which the records lack; `set` it", message.name,
                                binary::path_to(path, field.name)));
    }
    std::vector<WriteStep> steps;
    steps.reserve(by_number.size());
    for (auto& [number, step] : by_number) steps.push_back(std::move(step));
    return steps;
}

[[noreturn]] void refuse(const Field& field, const Type& type, const std::string& path) {
    throw Error(fmt::format("{} is {}, but {}{} in the message; convert it, or change the message",
                            binary::subject_of(path), type.to_string(), field.is_repeated ? "repeated " : "",
                            field.type_name));
}

WriteStep compile_value(const Field& field, const Type& type, const std::string& path) {
    const Kind kind = type.kind();
    if (kind == Kind::record && field.message != nullptr) {
        return {WriteOp::record, &field, path, 0, compile_fields(*field.message, type, path)};
    }
    if (kind == Kind::json && !field.is_scalar()) return {WriteOp::json_value, &field, path};
    if (kind != Kind::null && !(field.is_scalar() && binary::may_convert(kind, kind_of(field))))
        refuse(field, type, path);
    return {WriteOp::scalar, &field, path};
}

WriteStep compile_field(const Field& field, const Type& type, const std::string& path) {
    const Kind kind = type.kind();
    if (kind == Kind::json && (field.is_repeated || field.form != Form::string))
        return {WriteOp::json_field, &field, path};
    if (!field.is_repeated || kind == Kind::null) return compile_value(field, type, path);
    WriteStep step{kind == Kind::list ? WriteOp::list : WriteOp::record_as_map, &field, path};
    if (kind == Kind::list) {
        step.parts.push_back(compile_value(field, type.element(), path + "[]"));
        return step;
    }
    if (!field.is_map || kind != Kind::record) refuse(field, type, path);
    for (const row::Field& member : type.fields())
        step.parts.push_back(compile_value(field.message->fields[1], member.type, binary::path_to(path, member.name)));
    return step;
}

void write(const WriteStep& step, const Vector& values, std::size_t row, Array<char>& out);

void write_fields(const WriteStep& record, const Vector& values, std::size_t row, Array<char>& out) {
    Oneofs oneofs;
    for (const WriteStep& step : record.parts) {
        const Vector& column = values.child(step.child);
        if (column.is_null(row) && !step.field->is_required) continue;
        oneofs.add(*step.field, record.path);
        write(step, column, row, out);
    }
}

void write_list(const WriteStep& element, const Vector& elements, row::ListRange list, Array<char>& out) {
    const Field& field = *element.field;
    const auto write_all = [&] {
        for (std::uint32_t row = list.begin; row < list.begin + list.size; ++row) {
            field.is_packed && !elements.is_null(row)
                ? write_scalar(field, binary::scalar_at(elements, row), element.path, out)
                : write(element, elements, row, out);
        }
    };
    field.is_packed&& list.size != 0 ? write_nested(field, out, write_all) : write_all();
}

/// A field that is null has no entry.
void write_map(const WriteStep& step, const Vector& record, std::size_t row, Array<char>& out) {
    for (std::size_t member = 0; member < step.parts.size(); ++member) {
        if (record.child(member).is_null(row)) continue;
        write_nested(*step.field, out, [&] {
            const Scalar key = Scalar::of_text(Kind::string, record.type().fields()[member].name);
            write_field(step.field->message->fields[0], key, step.path, out);
            write(step.parts[member], record.child(member), row, out);
        });
    }
}

Json json_at(const Vector& values, std::size_t row) {
    return binary::parse_json(values.values<std::string_view>()[row]);
}

void write(const WriteStep& step, const Vector& values, std::size_t row, Array<char>& out) {
    const Field& field = *step.field;
    if (values.is_null(row)) binary::cannot_write(step.path, {}, field.type_name);
    switch (step.op) {
        case WriteOp::scalar: return write_field(field, binary::scalar_at(values, row), step.path, out);
        case WriteOp::record: return write_nested(field, out, [&] { write_fields(step, values, row, out); });
        case WriteOp::list:
            return write_list(step.parts.front(), values.child(0), values.values<row::ListRange>()[row], out);
        case WriteOp::record_as_map: return write_map(step, values, row, out);
        case WriteOp::json_field: return write_field_from_json(field, json_at(values, row), step.path, out, 0);
        case WriteOp::json_value:
            return write_nested(
                field, out, [&] { write_message_from_json(*field.message, json_at(values, row), step.path, out, 0); });
    }
}

class Encoder final : public binary::Encoder {
public:
    Encoder(const Message& message, const Type& type) {
        if (type.kind() == Kind::record) {
            root_.parts = compile_fields(message, type, "");
        } else if (message.fields.size() == 1) {
            root_ = compile_field(message.fields.front(), type, "");
        } else {
            throw Error(fmt::format("the value is {}, but the message {} has {} fields; `map` it to a record",
                                    type.to_string(), message.name, message.fields.size()));
        }
    }

    void write(const Vector& values, std::size_t row, Array<char>& out) const override {
        root_.field == nullptr ? write_fields(root_, values, row, out) : protobuf::write(root_, values, row, out);
    }

private:
    WriteStep root_{WriteOp::record};  // Or the only field, which takes a value that is no record.
};

}  // namespace

std::unique_ptr<binary::Encoder> Message::encoder(const Type& type) const {
    return std::make_unique<Encoder>(*this, type);
}

}  // namespace keyline::format::protobuf
