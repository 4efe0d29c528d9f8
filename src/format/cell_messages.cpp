#include "format/cell_messages.hpp"

#include "format/lines.hpp"

#include <algorithm>
#include <array>

namespace keyline::format {
namespace {

class CellMessageDecoder final : public MessageDecoder {
public:
    CellMessageDecoder(std::unique_ptr<Decoder> decoder, row::Type type)
        : decoder_(std::move(decoder)), type_(std::move(type)) {}

    row::VectorPtr decode(const Messages& messages, std::vector<BadMessage>& bad) override {
        const auto chunk = std::make_shared<Array<char>>();
        MessageLayout layout;
        Array<std::uint32_t> present;
        for (std::uint32_t message = 0; message < messages.size(); ++message) {
            if (messages.is_null(message)) continue;
            present.push_back(message);
            layout.records.push_back(span_between(chunk->size(), chunk->size() + messages.bodies[message].size()));
            chunk->append(messages.bodies[message]);
            chunk->push_back('\n');
        }
        const std::size_t size = chunk->size();
        std::fill_n(chunk->extend(padding), padding, '\0');
        Decoded decoded = decoder_->decode({chunk->data(), size}, &layout, chunk);

        row::VectorPtr good = type_.kind() == row::Kind::record ? decoded.rows : decoded.rows->children().front();
        if (good->size() == messages.size()) return good;
        Array<std::uint32_t> picks(messages.size());
        std::ranges::fill(picks, good->size());
        auto fault = decoded.bad.begin();
        for (std::uint32_t record = 0, next_good = 0; record < present.size(); ++record) {
            if (fault == decoded.bad.end() || fault->record != record) {
                picks[present[record]] = next_good++;
                continue;
            }
            const std::string_view body = messages.bodies[present[record]];
            const std::size_t culprit =
                fault->culprit.size == 0 ? 0 : fault->culprit.begin - layout.records[record].begin;
            bad.push_back({present[record], std::move(fault->reason), body.substr(culprit, fault->culprit.size),
                           std::move(fault->help)});
            ++fault;
        }
        return row::take(*row::concatenate(std::array{good, row::all_null(type_, 1)}), picks);
    }

private:
    std::unique_ptr<Decoder> decoder_;
    row::Type type_;
};

}  // namespace

MessageReader cell_message_reader(const Schema& schema, std::function<std::unique_ptr<Decoder>(const Schema&)> make) {
    Schema records = schema;
    if (schema.declared.kind() != row::Kind::record) {
        records.declared = records.carried = row::Type::record({{"value", schema.declared}});
    }
    make(records);  // It refuses what does not suit it.
    return [make = std::move(make), records, type = schema.carried] {
        return std::make_unique<CellMessageDecoder>(make(records), type);
    };
}

}  // namespace keyline::format
