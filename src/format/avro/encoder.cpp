#include "format/avro/values.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format::avro {
namespace {

using row::Kind;
using row::Type;
using row::Vector;

enum class WriteOp : std::uint8_t {
    integer,
    float64,
    text,
    scalar,
    constant,
    choice,
    record,
    list,
    record_as_map,
    json
};

/// How one of the schema's values is written from one column.
struct WriteStep {
    WriteOp op;
    const Node* node = nullptr;
    std::string path;
    std::size_t child = 0;  // As a field: which of the record's it is.
    std::vector<WriteStep> parts;
    std::vector<std::size_t> branches;  // Of a union: the one that each part writes.
    std::optional<std::string> null;    // What a null, or a constant, is written as.
};

std::string text_of(const Array<char>& bytes) { return std::string(stored::view(bytes)); }

WriteStep compile(const Node& node, const Type& type, const std::string& path);

WriteOp scalar_op(const Node& node, Kind kind) {
    if (kind != kind_of(node)) return WriteOp::scalar;
    if (node.form == Form::int64 && (node.logical == Logical::none || node.scale == 6)) return WriteOp::integer;
    if (node.form == Form::string || (node.form == Form::bytes && kind == Kind::bytes)) return WriteOp::text;
    return node.form == Form::float64 ? WriteOp::float64 : WriteOp::scalar;
}

void compile_record(const Node& node, const Type& type, WriteStep& step) {
    const row::FieldFinder finder(type);
    std::vector<bool> is_written(type.fields().size());
    for (const Field& field : node.fields) {
        const std::string path = binary::path_to(step.path, field.name);
        auto match = finder.find(field.name);
        for (const std::string& alias : field.aliases) match = match ? match : finder.find(alias);
        if (match &&
            (match->exact || std::ranges::count(node.fields, type.fields()[match->field].name, &Field::name) == 0)) {
            is_written[match->field] = true;
            step.parts.push_back(compile(*field.type, type.fields()[match->field].type, path));
            step.parts.back().child = match->field;
            continue;
        }
        Array<char> absent;
        try {
            write_absent(field, path, absent);
        } catch (const Fault&) {
            throw Error(fmt::format("the Avro schema needs the field \"{}\", which the records lack; `set` it", path));
        }
        step.parts.push_back({.op = WriteOp::constant, .null = text_of(absent)});
    }
    if (const auto lost = std::ranges::find(is_written, false); lost != is_written.end()) {
        throw Error(fmt::format("the Avro schema has no field \"{}\"; `drop` it, or add it to the schema",
                                binary::path_to(step.path, type.fields()[lost - is_written.begin()].name)));
    }
}

void compile_choice(const Node& node, const Type& type, WriteStep& step) {
    std::string refusal = fmt::format("{} can only be null in the Avro schema", binary::subject_of(step.path));
    const auto fit_of = [&](const Node& branch) {
        if (branch.form == Form::null) return Fit::none;
        return branch.is_scalar() && kind_of(branch) == type.kind() ? Fit::exact : Fit::converted;
    };
    for (const std::size_t index : best_branches(node, fit_of)) {
        try {
            step.parts.push_back(compile(*node.branches[index], type, step.path));
            step.branches.push_back(index);
        } catch (const Error& error) {
            refusal = error.what();
        }
    }
    if (step.parts.empty()) throw Error(refusal);
}

bool holds_text(const Node& node) {
    const auto is_null_or_text = [](const Node* one) { return one->form == Form::null || one->form == Form::string; };
    return node.form == Form::string ||
           (node.form == Form::choice && std::ranges::all_of(node.branches, is_null_or_text));
}

WriteStep compile(const Node& node, const Type& type, const std::string& path) {
    WriteStep step{WriteOp::scalar, &node, path};
    const Kind kind = type.kind();
    const auto null = std::ranges::find(node.branches, Form::null, &Node::form);
    if (null != node.branches.end() || node.form == Form::null) {
        Array<char> index;
        if (node.form == Form::choice) binary::write_zigzag(index, null - node.branches.begin());
        step.null = text_of(index);
    }
    const bool is_count = kind == Kind::integer && (node.form == Form::int32 || node.form == Form::int64);
    if (kind == Kind::null && step.null) {
        step.op = WriteOp::constant;
    } else if (kind == Kind::json && !holds_text(node)) {
        step.op = WriteOp::json;
    } else if (node.form == Form::choice) {
        step.op = WriteOp::choice;
        compile_choice(node, type, step);
    } else if (node.form == Form::record && kind == Kind::record) {
        step.op = WriteOp::record;
        compile_record(node, type, step);
    } else if (node.element != nullptr && kind == Kind::list) {
        step.op = WriteOp::list;
        step.parts.push_back(compile(*node.element, type.element(), path + "[]"));
    } else if (node.form == Form::map && kind == Kind::record) {
        step.op = WriteOp::record_as_map;
        for (const row::Field& field : type.fields())
            step.parts.push_back(compile(node.value(), field.type, binary::path_to(path, field.name)));
    } else if (node.is_scalar() && (is_count || kind == Kind::json || binary::may_convert(kind, kind_of(node)))) {
        step.op = scalar_op(node, kind);
    } else {
        throw Error(fmt::format("{} is {}, but {} in the Avro schema; convert it, or change the schema",
                                binary::subject_of(path), type.to_string(), node.label()));
    }
    return step;
}

void write_compound(const WriteStep& step, const Vector& values, std::size_t row, Array<char>& out);

[[gnu::always_inline]] inline void write(const WriteStep& first, const Vector& values, std::size_t row,
                                         Array<char>& out) {
    if (values.is_null(row)) {
        if (!first.null) binary::cannot_write(first.path, {}, first.node->label());
        return out.append(*first.null);
    }
    const bool has_one_branch = first.branches.size() == 1;
    if (has_one_branch) binary::write_zigzag(out, static_cast<std::int64_t>(first.branches.front()));
    const WriteStep& step = has_one_branch ? first.parts.front() : first;
    switch (step.op) {
        case WriteOp::integer: return binary::write_zigzag(out, values.values<std::int64_t>()[row]);
        case WriteOp::float64: return stored::write_fixed(out, values.values<double>()[row]);
        case WriteOp::text: return write_bytes(out, values.values<std::string_view>()[row]);
        case WriteOp::scalar: return write_scalar(*step.node, binary::scalar_at(values, row), step.path, out);
        default: return write_compound(step, values, row, out);
    }
}

/// A field that is null has no entry.
void write_map(const WriteStep& step, const Vector& record, std::size_t row, Array<char>& out) {
    const auto entries = std::ranges::count_if(record.children(), [&](const auto& one) { return !one->is_null(row); });
    if (entries != 0) binary::write_zigzag(out, entries);
    for (std::size_t field = 0; field < step.parts.size(); ++field) {
        if (record.child(field).is_null(row)) continue;
        write_bytes(out, record.type().fields()[field].name);
        write(step.parts[field], record.child(field), row, out);
    }
    out.push_back(0);
}

void write_compound(const WriteStep& step, const Vector& values, std::size_t row, Array<char>& out) {
    if (step.op == WriteOp::record) {
        for (const WriteStep& field : step.parts) {
            field.op == WriteOp::constant ? out.append(*field.null) : write(field, values.child(field.child), row, out);
        }
    } else if (step.op == WriteOp::list) {
        const row::ListRange list = values.values<row::ListRange>()[row];
        if (list.size != 0) binary::write_zigzag(out, list.size);
        for (std::uint32_t i = 0; i < list.size; ++i) write(step.parts.front(), values.child(0), list.begin + i, out);
        out.push_back(0);
    } else if (step.op == WriteOp::choice) {
        write_first_that_fits(step.branches, out, [&](std::size_t i) { write(step.parts[i], values, row, out); });
    } else if (step.op == WriteOp::record_as_map) {
        write_map(step, values, row, out);
    } else {
        const Json json = binary::parse_json(values.values<std::string_view>()[row]);
        write_from_json(*step.node, json, Spelling::data, step.path, out);
    }
}

class Encoder final : public binary::Encoder {
public:
    Encoder(const Node& node, const Type& type)
        : is_wrapped_(type.fields().size() == 1 && (node.is_scalar() || node.form == Form::array)),
          root_(compile(node, is_wrapped_ ? type.fields().front().type : type, "")) {}

    void write(const Vector& values, std::size_t row, Array<char>& out) const override {
        avro::write(root_, is_wrapped_ ? values.child(0) : values, row, out);
    }

private:
    bool is_wrapped_;  // The schema is no record, and stands for a record's only field.
    WriteStep root_;
};

}  // namespace

std::unique_ptr<binary::Encoder> Schema::encoder(const Type& type) const {
    return std::make_unique<Encoder>(*root_, type);
}

}  // namespace keyline::format::avro
