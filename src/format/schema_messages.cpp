#include "format/schema_messages.hpp"

#include "format/schemas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace keyline::format {
namespace {

using binary::Cursor;
using binary::Fault;
using binary::WireTypePtr;

constexpr std::size_t number_bytes = 4;
constexpr std::size_t uuid_bytes = 16;

std::string name_of(const Subject& subject) {
    if (subject.topic.empty())
        throw Error("`registry` is for the messages of a topic; give the schema in a file instead");
    return subject.topic + (subject.is_key ? "-key" : "-value");
}

/// Null if the registry lacks the subject.
WireTypePtr latest_type(const Options& options, const Subject& subject) {
    const Registry::Found latest = options.registry->latest(name_of(subject));
    try {
        return latest ? ParsedSchema(*latest).named(options.message) : nullptr;
    } catch (const Error& error) {
        throw Error(fmt::format("the registry's schema for {} cannot be used: {}", name_of(subject), error.what()));
    }
}

row::Type type_for(const binary::WireType& wire_type, const Subject& subject) {
    return subject.is_key ? wire_type.type() : binary::as_record(wire_type.type());
}

/// Gives a row for each message, by `read(body, row)`.
template <class Read>
row::VectorPtr decode_each(const Messages& messages, binary::Columns& columns, std::vector<BadMessage>& bad,
                           Read read) {
    columns.start(messages.size(), messages.owner);
    for (std::uint32_t row = 0; row < messages.size(); ++row) {
        if (messages.is_null(row)) {
            columns.root().set_null(row);
        } else if (std::optional<BadRecord> fault = read(messages.bodies[row], row)) {
            bad.push_back({.message = row, .reason = std::move(fault->reason), .help = std::move(fault->help)});
        }
    }
    return carried_part(columns.finish(messages.size()), columns.schema().carried);
}

class BareDecoder final : public MessageDecoder {
public:
    BareDecoder(WireTypePtr type, const Schema& schema)
        : type_(std::move(type)), columns_(schema), plan_(type_->plan(columns_, nullptr)) {}

    row::VectorPtr decode(const Messages& messages, std::vector<BadMessage>& bad) override {
        return decode_each(messages, columns_, bad, [&](std::string_view body, std::uint32_t row) {
            std::optional<BadRecord> fault = binary::read_whole(*plan_, columns_, body, row);
            if (fault && fault->help.empty() && body.size() > number_bytes && body.starts_with({"\0\0", 2}))
                fault->help = "it starts like a schema registry's frame; if it is one, give the format `registry`";
            return fault;
        });
    }

    std::vector<bool> fields_seen() const override { return columns_.fields_seen(); }

private:
    WireTypePtr type_;
    binary::Columns columns_;
    std::unique_ptr<binary::Plan> plan_;
};

class FramedDecoder final : public MessageDecoder {
public:
    FramedDecoder(const Options& options, WireTypePtr stated, const Schema& schema, const Subject& subject)
        : registry_(options.registry),
          header_(subject.is_key ? key_id_header : value_id_header),
          reader_(std::move(stated)),
          columns_(schema) {
        // A job that has the latest version's type is taken to be written for that, with its defaults and aliases.
        const WireTypePtr latest = latest_type(options, subject);
        if (!reader_ && latest && rows_of(type_for(*latest, subject)) == rows_of(schema.declared)) reader_ = latest;
    }

    row::VectorPtr decode(const Messages& messages, std::vector<BadMessage>& bad) override {
        return decode_each(messages, columns_, bad, [&](std::string_view body, std::uint32_t row) {
            try {
                const Frame frame = frame_of(messages, row, body);
                Version& version = version_of(frame.id);
                Cursor selector(frame.selector);
                binary::Plan& plan = plan_for(version, version.schema.select(selector));
                body = frame.is_in_header ? body : selector.rest();
                return binary::read_whole(plan, columns_, version.schema.is_plain_bytes() ? with_length(body) : body,
                                          row);
            } catch (const Fault& fault) {
                columns_.root().set_null(row);
                return std::optional(BadRecord{.record = row, .reason = fault.what(), .help = fault.help});
            }
        });
    }

    void find_wants(const Messages& messages, Wants& wants) const override {
        std::string_view last;
        for (std::uint32_t row = 0; row < messages.size(); ++row) {
            const std::string_view id = messages.is_null(row) ? "" : frame_of(messages, row, messages.bodies[row]).id;
            if (id.empty() || id == std::exchange(last, id) || registry_->knows(std::string(id))) continue;
            wants.try_emplace(header_ + std::string(id),
                              [registry = registry_, id = std::string(id)] { registry->learn(id); });
        }
    }

    std::vector<bool> fields_seen() const override { return columns_.fields_seen(); }

private:
    struct Frame {
        std::string_view id;  // Empty if there is none.
        std::string_view selector;
        bool is_in_header = false;
    };

    struct Version {
        ParsedSchema schema;
        std::map<const binary::WireType*, std::unique_ptr<binary::Plan>> plans;
    };

    row::Type rows_of(const row::Type& type) const {
        const auto after = columns_.schema().dialect == Dialect::debezium_event ? type.find("after") : std::nullopt;
        return after ? type.fields()[*after].type : type;
    }

    Frame frame_of(const Messages& messages, std::uint32_t row, std::string_view body) const {
        const std::optional<std::string_view> header = messages.header ? messages.header(row, header_) : std::nullopt;
        const std::string_view bytes = header.value_or(body);
        const std::size_t size = bytes.starts_with('\0') ? number_bytes : uuid_bytes;
        if (bytes.size() <= size || (size == uuid_bytes && !bytes.starts_with('\1'))) return {};
        return {bytes.substr(1, size), bytes.substr(1 + size), header.has_value()};
    }

    Version& version_of(std::string_view id) {
        if (last_ != nullptr && last_->first == id) return last_->second;
        auto found = versions_.find(id);
        if (found == versions_.end()) found = versions_.emplace(id, Version{parse(std::string(id))}).first;
        last_ = &*found;
        return last_->second;
    }

    ParsedSchema parse(const std::string& id) const {
        if (id.empty()) {
            throw Fault("it has no schema id, neither in a registry's frame nor in a header",
                        "if the messages are bare, give the format a schema's file in place of `registry`");
        }
        const Registry::Found schema = registry_->with_id(id);
        if (!schema) throw Fault(fmt::format("the registry has no schema with the id {}", id_text(id)));
        try {
            return ParsedSchema(*schema);
        } catch (const Error& error) {
            throw Fault(fmt::format("the registry's schema {} cannot be used: {}", id_text(id), error.what()));
        }
    }

    binary::Plan& plan_for(Version& version, const binary::WireType& type) {
        std::unique_ptr<binary::Plan>& plan = version.plans[&type];
        if (!plan) plan = type.plan(columns_, reader_.get());
        return *plan;
    }

    std::string_view with_length(std::string_view bytes) {
        Array<char>& sized = columns_.scratch();
        binary::write_zigzag(sized, std::ssize(bytes));
        sized.append(bytes);
        return columns_.keep(stored::view(sized));
    }

    std::shared_ptr<Registry> registry_;
    std::string header_;
    WireTypePtr reader_;
    binary::Columns columns_;
    std::map<std::string, Version, std::less<>> versions_;
    std::pair<const std::string, Version>* last_ = nullptr;
};

class SchemaWriter final : public MessageWriter {
public:
    SchemaWriter(const Options& options, const row::Type& type, const Subject& subject)
        : options_(options),
          type_(type),
          subject_(options.registry ? name_of(subject) : ""),
          name_(subject.is_key ? "Key" : "Value"),
          schema_(options, type, name_),
          encoder_(schema_.wire_type->encoder(type)) {}

    void open() const override {
        const std::lock_guard lock(mutex_);
        if (!options_.registry || !frame_.empty()) return;
        if (options_.type == "protobuf" && options_.proto_file.empty()) {
            schema_ = OwnSchema(options_, type_, name_, options_.registry->latest(subject_));
            encoder_ = schema_.wire_type->encoder(type_);
        }
        const std::uint32_t id = options_.registry->add(subject_, schema_.texts);
        frame_.push_back(0);
        binary::write_big_endian(frame_, id, number_bytes);
        frame_.append(schema_.selector);
    }

    void encode(const row::Vector& values, ByteRows& out, Failures& failures) const override {
        open();
        binary::write_rows(values.size(), out, failures, [&](std::size_t row, Array<char>& bytes) {
            if (values.is_null(row)) return;
            bytes.append(frame_);
            const std::size_t begin = bytes.size();
            encoder_->write(values, row, bytes);
            if (options_.registry && schema_.is_plain_bytes) drop_length(bytes, begin);
        });
    }

private:
    static void drop_length(Array<char>& bytes, std::size_t begin) {
        Cursor in(stored::view(bytes).substr(begin));
        in.varint();
        std::memmove(&bytes[begin], in.position(), in.left());
        bytes.resize(begin + in.left());
    }

    Options options_;
    row::Type type_;
    std::string subject_;
    std::string name_;

    mutable std::mutex mutex_;  // The first `open` settles the rest.
    mutable OwnSchema schema_;
    mutable std::unique_ptr<binary::Encoder> encoder_;
    mutable Array<char> frame_;  // What comes before each record.
};

}  // namespace

MessageReader schema_message_reader(const Options& options, const Schema& schema, const Subject& subject) {
    const WireTypePtr stated = stated_type(options);
    if (!options.registry) return [stated, schema] { return std::make_unique<BareDecoder>(stated, schema); };
    name_of(subject);
    return [=] { return std::make_unique<FramedDecoder>(options, stated, schema, subject); };
}

MessageWriterPtr schema_message_writer(const Options& options, const row::Type& type, const Subject& subject) {
    stated_type(options);
    if (!options.codec.empty())
        throw Error("`codec` is for container files; a topic has `compression.type` under `kafka`");
    return std::make_shared<SchemaWriter>(options, type, subject);
}

std::optional<row::Type> schema_own_schema(const Options& options, const Subject& subject) {
    if (options.type == "avro" && options.schema_file.empty() && !options.registry && subject.topic.empty()) {
        return std::nullopt;  // A container file has its own.
    }
    WireTypePtr type = stated_type(options);
    if (!type) type = latest_type(options, subject);
    return type ? std::optional(type_for(*type, subject)) : std::nullopt;
}

}  // namespace keyline::format
