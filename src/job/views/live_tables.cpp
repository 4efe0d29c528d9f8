#include "job/views/live_tables.hpp"

#include "io/run/running.hpp"
#include "job/flow/packed_columns.hpp"
#include "job/views/state_view.hpp"
#include "row/json_text.hpp"
#include "row/key.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace keyline::job {
namespace {

constexpr std::chrono::seconds patience_with_shard(5);

/// The visit of a key's states. The shard shares it, since it may come to it after the asker has given up.
class Reading final : dataflow::ReadOnlyPages {
public:
    explicit Reading(const LiveTable& table) : assembly_(table.assembly), view_(table.description, *this) {}

    const StateView& view() const { return view_; }

    void visit(const dataflow::StateEntry& entry, detail::Pages& pages) {
        pages_ = &pages;
        if (view_.has_windows(entry)) return view_.write(entry, lines);
        const row::VectorPtr found =
            assembly_ != nullptr ? assembly_->assemble_row(entry.state) : view_.row_of(entry, failures);
        // Its text may lie in the entry.
        if (!found) return;
        type = found->type();
        packed = pack(*found);
    }

    Array<char> lines;  // One for each window.
    row::Type type;
    std::optional<ByteRows> packed;
    Failures failures;

private:
    std::string copy(const Id& id) override { return pages_->copy(id); }

    const RowAssembly* assembly_;
    detail::Pages* pages_ = nullptr;
    StateView view_;
};

/// As `keyline state` takes it.
std::string key_text(const row::Type& type, const std::vector<std::string>& parts) {
    const bool is_object = parts.front().starts_with('{');
    if (type.kind() != row::Kind::record || type.fields().size() != parts.size() || is_object)
        return fmt::format("{}", fmt::join(parts, "/"));
    std::vector<std::string> members;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const row::Field& field = type.fields()[i];
        const bool is_json = field.type.kind() == row::Kind::record || field.type.kind() == row::Kind::list ||
                             (field.type.kind() != row::Kind::string && parts[i] == "null");
        members.push_back(row::json_string(field.name) + ':' + (is_json ? parts[i] : row::json_string(parts[i])));
    }
    return fmt::format("{{{}}}", fmt::join(members, ","));
}

std::string as_list(std::string_view lines) {
    std::string list = fmt::format("[{}", lines);
    std::ranges::replace(list, '\n', ',');
    list.back() = ']';
    return list;
}

std::optional<std::string> finish_row(const LiveTable& table, std::string_view key, Reading& reading) {
    Batch batch(1);
    batch.key = row::read_keys(table.key_type, {&key, 1});
    row::VectorPtr& value = batch.slots[value_slot];
    value = unpack(std::move(*reading.packed), reading.type, reading.type);
    for (const RowMapping* mapping : table.mappings) {
        if (value && reading.failures.empty()) value = mapping->map_row(batch, reading.failures);
    }
    if (!reading.failures.empty())
        throw NoRow("the key's row cannot be worked out: " + reading.failures.front().reason);
    if (!value) return std::nullopt;
    return row::json_of(*value, 0);
}

}  // namespace

std::optional<std::string> LiveTable::read(const RunningJob& running, const std::vector<std::string>& key) const {
    const auto reading = std::make_shared<Reading>(*this);
    const std::string typed = key_text(key_type, key);
    const std::vector<std::string> meanings = reading->view().keys_for(typed);
    if (meanings.empty())
        throw NoRow(fmt::format("`{}` is not a key of `{}`, whose keys are {}", typed, name, key_type.to_string()));
    for (const std::string& canonical : meanings) {
        io::inspect_state(running, node, canonical, std::bind_front(&Reading::visit, reading), patience_with_shard);
        if (!reading->lines.empty()) return as_list(stored::view(reading->lines));
        if (reading->packed) return finish_row(*this, canonical, *reading);
    }
    return std::nullopt;
}

const LiveTable& LiveTables::find(std::string_view name) const {
    std::vector<std::string_view> names;
    for (const LiveTable& table : tables) {
        if (table.name == name) return table;
        names.emplace_back(table.name);
    }
    const auto other = std::ranges::find(others, name, &std::pair<std::string, std::string>::first);
    throw NoRow(
        fmt::format("{}; {}{}",
                    other == others.end() ? fmt::format("there is no table `{}`", name)
                                          : fmt::format("`{}` {}", name, other->second),
                    names.empty() ? "the job has none to read" : "these can be read: ", fmt::join(names, ", ")));
}

}  // namespace keyline::job
