#include "job/merge.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

class Merge final : public Step {
public:
    Merge(const YamlNode& from, std::vector<Shape> inputs, std::string name)
        : name_(std::move(name)), inputs_(std::move(inputs)) {
        shape_ = inputs_.front();
        for (std::size_t i = 0; i < inputs_.size(); ++i) {
            const Shape& input = inputs_[i];
            const YamlNode& item = from.children[i];
            if (input.table) {
                item.refuse(fmt::format("`{}` is a table, and only streams can be merged", item.text),
                            "end its steps with `- updates`, `- changes` or `- final`");
            }
            if (input.value != shape_.value) {
                item.refuse(fmt::format("`{}` has {}, but `{}` has {}", item.text, input.value.to_string(),
                                        from.children.front().text, shape_.value.to_string()),
                            "merged streams need the same fields, in the same order; a `map` can make them so");
            }
            shape_.is_merged |= input.is_merged || input.sources != shape_.sources;
            shape_.share(input);
            merge_key(input);
        }
        if (shape_.mixed_keys) shape_.key = row::Type();
    }

    Needs needs(const Needs& later) const override { return later; }

    Flow build(const Wiring& wiring) const override {
        std::vector<detail::NodeId> nodes;
        nodes.reserve(inputs_.size());
        for (std::size_t i = 0; i < inputs_.size(); ++i) nodes.push_back(add_alike(wiring, i));
        const auto sorted_by = wiring.input().sorted_by;
        const bool stays_sorted =
            std::ranges::all_of(wiring.inputs, [&](const Flow& input) { return input.sorted_by == sorted_by; });
        return {.node = detail::add_merge(wiring.graph, std::move(nodes)),
                .sorted_by = stays_sorted ? sorted_by : std::nullopt};
    }

private:
    /// Records with no key have a null one, which goes with keys of any type.
    void merge_key(const Shape& input) {
        shape_.mixed_keys |= input.mixed_keys;
        if (!input.key) return;
        if (shape_.key_type().kind() == row::Kind::null) shape_.key = input.key;
        shape_.mixed_keys |= input.key->kind() != row::Kind::null && input.key != shape_.key;
    }

    /// Gives an input the same columns as the others, whatever its other readers need of it.
    detail::NodeId add_alike(const Wiring& wiring, std::size_t input) const {
        const bool sets_keys = inputs_[input].key != shape_.key;
        const bool sets_times = !inputs_[input].has_time();
        const auto apply = [this, outlet = Outlet(shape_, wiring.later), sets_keys, sets_times](Batch& batch,
                                                                                                Produced& out) {
            outlet.emit(batch, out, sets_keys ? row::all_null(*shape_.key, batch.size) : nullptr);
            if (sets_times) std::fill_n(out.times.extend(batch.size), batch.size, 0);
        };
        return add_stateless(wiring.graph, wiring.inputs[input].node, name_, sets_keys, apply);
    }

    std::string name_;
    std::vector<Shape> inputs_;
};

}  // namespace

std::unique_ptr<Step> make_merge(const YamlNode& from, std::vector<Shape> inputs, std::string name) {
    return std::make_unique<Merge>(from, std::move(inputs), std::move(name));
}

}  // namespace keyline::job
