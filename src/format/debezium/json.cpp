#include "format/debezium/json.hpp"

#include "format/debezium/scalar.hpp"
#include "row/base64.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace keyline::format {
namespace {

using row::Kind;
using row::Type;
using row::Vector;
using row::VectorPtr;

/// What is known of one value of a column.
struct Source {
    std::uint32_t message;
    const Spelling* spelling;

    Source part(std::size_t index) const {
        static const Spelling unknown;
        return {message, index < spelling->parts.size() ? &spelling->parts[index] : &unknown};
    }
};

std::vector<std::string> spellings_of_unavailable() {
    constexpr std::string_view word = debezium_unavailable;
    Array<char> base64;
    row::write_base64(word, base64);
    return {fmt::format(R"("{}")", word),
            fmt::format(R"(["{}"])", word),
            fmt::format(R"({{"{0}":"{0}"}})", word),
            fmt::format(R"("{}")", stored::view(base64)),
            fmt::format(R"(["{}"])", stored::view(base64)),
            fmt::format(R"(["{}"])", debezium_unavailable_uuid),
            fmt::format("[{:d}]", fmt::join(word, ","))};
}

/// One place in the declared type. How a value is spelled differs from message to message, so its parent leaves it as
/// JSON, and it is converted here.
class Place {
public:
    /// Records to this depth are read by their parents, in the same pass.
    Place(const Type& type, const std::string& path, const row::Zone& zone, const Options& options, int depth)
        : type_(type), raw_(Kind::json) {
        if (type.kind() == Kind::string || type.kind() == Kind::json) {
            raw_ = type;
        } else if (type.kind() == Kind::list) {
            parts_.emplace_back(type.element(), path, zone, options, 0);
            reader_ = std::make_unique<row::JsonReader>(Type::list(parts_.front().raw_), path, zone, row::Loss::refuse);
        } else if (type.kind() == Kind::record) {
            const std::string prefix = path.empty() ? path : path + '.';
            std::vector<row::Field> raw;
            for (const auto& [name, field] : type.fields()) {
                parts_.emplace_back(field, prefix + name, zone, options, depth - 1);
                raw.push_back({name, parts_.back().raw_});
            }
            const Type opened = Type::record(std::move(raw));
            if (depth > 0) raw_ = opened;
            if (depth <= 0) reader_ = std::make_unique<row::JsonReader>(opened, path, zone, row::Loss::refuse);
        } else {
            scalar_ = std::make_unique<DebeziumScalar>(type, path, zone, options);
        }
    }

    /// The type that its parent reads it as.
    const Type& raw() const { return raw_; }

    VectorPtr convert(const VectorPtr& raw, std::span<const Source> sources, std::vector<BadMessage>& bad) {
        if (scalar_) return convert_scalars(*raw, sources, bad);
        if (!reader_) return type_.kind() == Kind::record ? convert_fields(*raw, sources, bad) : raw;
        const auto texts = raw->values<std::string_view>();
        Array<std::uint8_t> nulls(raw->size());
        for (std::size_t row = 0; row < nulls.size(); ++row)
            nulls[row] = raw->is_null(row) || is_unavailable(texts[row]) ? 1 : 0;
        std::vector<row::JsonFault> faults;
        const VectorPtr opened = reader_->read(texts, nulls, raw, faults);
        for (row::JsonFault& fault : faults) {
            bad.push_back({sources[fault.row].message, std::move(fault.reason), fault.culprit, std::move(fault.help)});
        }
        return type_.kind() == Kind::list ? convert_elements(*opened, sources, bad)
                                          : convert_fields(*opened, sources, bad);
    }

private:
    VectorPtr convert_scalars(const Vector& raw, std::span<const Source> sources, std::vector<BadMessage>& bad) {
        row::ColumnBuilder& column = scalar_->column();
        column.start(raw.size());
        for (std::size_t row = 0; row < raw.size(); ++row) {
            const std::string_view json = raw.values<std::string_view>()[row];
            if (raw.is_null(row) || json == "null" || is_unavailable(json)) {
                column.set_null(row);
            } else if (auto misfit = scalar_->set(row, json, *sources[row].spelling)) {
                bad.push_back({sources[row].message, std::move(misfit->reason), json, std::move(misfit->help)});
            }
        }
        return column.finish(raw.size(), nullptr);
    }

    VectorPtr convert_fields(const Vector& raw, std::span<const Source> sources, std::vector<BadMessage>& bad) {
        const auto records = std::make_shared<Vector>(type_, raw.size());
        Array<Source> inner(raw.size());
        for (std::size_t field = 0; field < parts_.size(); ++field) {
            for (std::size_t row = 0; row < inner.size(); ++row) inner[row] = sources[row].part(field);
            records->children().push_back(parts_[field].convert(raw.children()[field], inner, bad));
        }
        if (raw.may_have_nulls()) records->set_nulls(raw.nulls());
        return records;
    }

    VectorPtr convert_elements(const Vector& raw, std::span<const Source> sources, std::vector<BadMessage>& bad) {
        const auto lists = std::make_shared<Vector>(type_, raw.size());
        Array<Source> inner;
        Array<std::uint32_t> used;  // A list that failed may have left elements behind.
        for (std::size_t row = 0; row < raw.size(); ++row) {
            const row::ListRange list = raw.values<row::ListRange>()[row];
            lists->values<row::ListRange>()[row] = {static_cast<std::uint32_t>(used.size()), list.size};
            for (std::uint32_t i = 0; i < list.size; ++i) {
                used.push_back(list.begin + i);
                inner.push_back(sources[row].part(0));
            }
        }
        lists->children().push_back(parts_.front().convert(row::take(raw.child(0), used), inner, bad));
        if (raw.may_have_nulls()) lists->set_nulls(raw.nulls());
        return lists;
    }

    Type type_;
    Type raw_;
    std::vector<Place> parts_;
    std::unique_ptr<row::JsonReader> reader_;
    std::unique_ptr<DebeziumScalar> scalar_;
};

bool may_be_wrapped(std::string_view json) {
    json = row::trimmed(json);
    if (!json.starts_with('{')) return false;
    json = row::trimmed(json.substr(1));
    return json.starts_with(R"("schema")") || json.starts_with(R"("payload")");
}

/// The fields of raw rows that hold the placeholder in place of a value of their type.
VectorPtr mark_unavailable(const Vector& rows) {
    const std::size_t fields = rows.children().size();
    const auto marks = std::make_shared<Vector>(Type(Kind::bytes), rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
        char* flags = nullptr;
        for (std::size_t field = 0; field < fields; ++field) {
            const Vector& values = rows.child(field);
            if (values.type().kind() != Kind::json || !is_unavailable(values.values<std::string_view>()[row])) continue;
            if (flags == nullptr) std::fill_n(flags = marks->arena().allocate(fields), fields, 0);
            flags[field] = 1;
        }
        if (flags == nullptr) {
            marks->set_null(row);
        } else {
            marks->values<std::string_view>()[row] = {flags, fields};
        }
    }
    return marks;
}

class DebeziumDecoder final : public MessageDecoder {
public:
    DebeziumDecoder(const Options& options, const Schema& schema)
        : declared_(schema.declared),
          after_(schema.dialect == Dialect::debezium_event ? declared_.find("after") : std::nullopt),
          root_(declared_, "", schema.zone, options, after_ ? 2 : 1),
          reader_(root_.raw(), "", schema.zone, row::Loss::refuse),
          wrappers_(Type::record({{"schema", Type(Kind::json)}, {"payload", Type(Kind::json)}}), "", schema.zone,
                    row::Loss::refuse) {}

    VectorPtr decode(const Messages& messages, std::vector<BadMessage>& bad) override {
        const std::size_t first_bad = bad.size();
        const Payloads payloads = unwrap(messages);
        std::vector<row::JsonFault> faults;
        const VectorPtr raw = reader_.read(payloads.texts, payloads.nulls, payloads.owner, faults);
        for (row::JsonFault& fault : faults) {
            bad.push_back({fault.row, std::move(fault.reason), fault.culprit, std::move(fault.help)});
        }
        const VectorPtr values = root_.convert(raw, payloads.sources, bad);
        for (BadMessage& one : std::span(bad).subspan(first_bad)) {
            if (!lies_within(one.culprit, messages.bodies[one.message])) one.culprit = {};
        }
        return after_ ? with_marks(*values, mark_unavailable(raw->child(*after_))) : values;
    }

    std::vector<bool> fields_seen() const override { return reader_.fields_seen(after_); }

private:
    struct Payloads {
        Array<std::string_view> texts;
        Array<std::uint8_t> nulls;
        Array<Source> sources;
        std::shared_ptr<const void> owner;
    };

    Payloads unwrap(const Messages& messages) {
        constexpr std::size_t most_schemas = 256;
        if (spellings_.size() > most_schemas) spellings_.clear();
        Payloads payloads{.owner = messages.owner};
        payloads.texts.append(messages.bodies);
        Array<std::uint32_t> candidates;
        Array<std::string_view> texts;
        for (std::uint32_t message = 0; message < messages.size(); ++message) {
            payloads.nulls.push_back(messages.is_null(message) ? 1 : 0);
            payloads.sources.push_back({message, &unknown_});
            if (messages.is_null(message) || !may_be_wrapped(messages.bodies[message])) continue;
            candidates.push_back(message);
            texts.push_back(messages.bodies[message]);
        }
        if (candidates.empty()) return payloads;

        std::vector<row::JsonFault> faults;  // They come up again when the whole text is read as a payload.
        const VectorPtr wrappers = wrappers_.read(texts, {}, messages.owner, faults);
        payloads.owner = wrappers;
        const bool has_such_columns = declared_.find("schema") || declared_.find("payload");
        for (std::size_t i = 0; i < candidates.size(); ++i) {
            const std::string_view schema = wrappers->child(0).values<std::string_view>()[i];
            if (wrappers->is_null(i) || (schema.empty() ? has_such_columns : schema.front() != '{')) continue;
            payloads.texts[candidates[i]] = wrappers->child(1).values<std::string_view>()[i];
            payloads.nulls[candidates[i]] = wrappers->child(1).is_null(i) ? 1 : 0;
            if (!schema.empty()) payloads.sources[candidates[i]].spelling = &spelling_of(schema);
        }
        return payloads;
    }

    const Spelling& spelling_of(std::string_view schema) {
        const auto known = spellings_.find(schema);
        if (known != spellings_.end()) return known->second;
        return spellings_.emplace(schema, read_connect_schema(schema, declared_)).first->second;
    }

    VectorPtr with_marks(const Vector& events, VectorPtr marks) const {
        std::vector<row::Field> fields(declared_.fields().begin(), declared_.fields().end());
        fields.push_back({"unchanged", marks->type()});
        const auto marked = std::make_shared<Vector>(Type::record(std::move(fields)), events.size());
        marked->children() = events.children();
        marked->children().push_back(std::move(marks));
        if (events.may_have_nulls()) marked->set_nulls(events.nulls());
        return marked;
    }

    Type declared_;
    std::optional<std::size_t> after_;
    Place root_;
    row::JsonReader reader_;
    row::JsonReader wrappers_;
    Spelling unknown_;
    std::map<std::string, Spelling, std::less<>> spellings_;
};

}  // namespace

bool is_unavailable(std::string_view json) {
    if (json.size() <= debezium_unavailable.size()) return false;
    static const std::vector<std::string> spellings = spellings_of_unavailable();
    return std::ranges::find(spellings, json) != spellings.end();
}

std::unique_ptr<MessageDecoder> debezium_json_decoder(const Options& options, const Schema& schema) {
    return std::make_unique<DebeziumDecoder>(options, schema);
}

}  // namespace keyline::format
