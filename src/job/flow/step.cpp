#include "job/flow/step.hpp"

#include "dataflow/windows/slicing.hpp"
#include "job/flow/description.hpp"
#include "job/flow/stored_row.hpp"
#include "job/yaml/entries.hpp"
#include "row/column.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

class Applying final : public detail::Logic {
public:
    explicit Applying(Apply apply) : apply_(std::move(apply)) {}

    void apply(Records& in, std::size_t begin, void* const* states, Produced& out) override {
        apply_(in, begin, states, out);
    }

private:
    Apply apply_;
};

}  // namespace

void StepSite::need_stream() const {
    if (!input.table) return;
    argument.refuse_name(fmt::format("`{}` needs a stream here, but gets a table whose rows change", verb),
                         "before it, add `- final` for each key's last row, `- updates` for every new row, or "
                         "`- changes` for deletions too");
}

void StepSite::need_table() const {
    if (input.table) return;
    argument.refuse_name(fmt::format("`{}` needs a table, but gets a stream", verb),
                         "remove it; `first`, `latest` and an `aggregate` without a `window` give tables");
}

void StepSite::need_record() const {
    if (input.value.kind() == row::Kind::record) return;
    argument.refuse_name(fmt::format("`{}` needs records with fields, but gets {}", verb, input.value.to_string()),
                         "before it, name the value: `- map: {NAME: $value}`");
}

void StepSite::need_key() const {
    if (!input.mixed_keys) return;
    argument.refuse_name(fmt::format("`{}` works per key, but the merged streams have keys of different types", verb),
                         "before it, add a `key_by`");
}

const std::string& StepSite::added_field() const {
    need_record();
    const YamlNode& field = *entries.find("as");
    if (field.text.starts_with('$')) field.refuse("a field's name cannot start with `$`");
    return field.text;
}

std::optional<detail::TimeToLive> StepSite::ttl(const Shape& records) const {
    using Clock = detail::TimeToLive::Clock;
    const YamlNode* const ttl = entries.find("ttl");
    if (ttl == nullptr) return std::nullopt;
    const Micros duration = duration_of(*ttl);
    if (duration == 0 || duration > dataflow::longest_duration) {
        ttl->refuse("a time to live is longer than 0, and at most 10,000 years", "to keep keys for ever, remove `ttl`");
    }
    if (!records.has_time()) return {{duration, Clock::wall}};
    if (records.has_watermark) return {{duration, Clock::watermark}};
    return {{duration, records.stalled != nullptr ? Clock::either_time : Clock::record_time}};
}

detail::Factory<detail::Logic> logic_of(Apply apply) {
    return [apply = std::move(apply)] { return std::make_unique<Applying>(apply); };
}

detail::NodeId add_stateless(detail::Graph& graph, detail::NodeId input, std::string name, bool sets_keys,
                             std::function<void(Batch& batch, Produced& out)> apply) {
    auto logic = logic_of([apply = std::move(apply)](Records& in, std::size_t, void* const*, Produced& out) {
        Batch batch(in);
        apply(batch, out);
    });
    return detail::add_transform(graph, input,
                                 {.name = std::move(name), .make = std::move(logic), .sets_keys = sets_keys});
}

detail::NodeId with_keys(detail::Graph& graph, detail::NodeId input, const Shape& shape, const std::string& name) {
    if (shape.key) return input;
    return add_stateless(graph, input, name + ".key", true, [](Batch& batch, Produced& out) {
        out.keys = row::RowColumn::of(row::all_null(row::Type(), batch.size));
    });
}

detail::ReadKeys key_reader(const row::Type& key) {
    return [key](const Keys& keys) { return row::RowColumn::of(row::read_keys(key, keys)); };
}

detail::NodeId add_stateful(detail::Graph& graph, detail::NodeId input, const std::string& name,
                            detail::Factory<detail::Logic> make, detail::StateSpec state, const row::Type& key,
                            std::optional<detail::TimeToLive> ttl) {
    detail::KeyedSpec spec{.state = std::move(state), .ttl = ttl};
    spec.step = {.name = name, .make = std::move(make)};
    spec.read_keys = key_reader(key);
    return detail::add_keyed(graph, input, std::move(spec));
}

detail::StateSpec row_state(std::string_view kind, const row::Type& row, const row::Type& key) {
    return {.type = stored_row::type(),
            .definition = fmt::format("{} {} by {}", kind, row.to_string(), key.to_string()),
            .description = Description{.key = key, .row = row}.encode()};
}

void warn_if_interleaved(const Wiring& wiring, const Shape& input, const YamlNode& step) {
    if (input.sources.size() < 2 || wiring.input().sorted_by) return;
    wiring.warnings.push_back(fmt::format(
        "{}: this step's results depend on the order of its records, and those of `{}` and `{}` are {} as they "
        "arrive, so runs may differ\n  help: for a fixed order, {}",
        step.place(), *input.sources.begin(), *std::next(input.sources.begin()), input.is_merged ? "merged" : "joined",
        input.is_merged && input.stalled != nullptr ? "give each endless source a `max_delay`"
        : input.is_merged ? "give each source a `time`, or give one source a list of the files"
                          : "take both sides from one source"));
}

}  // namespace keyline::job
