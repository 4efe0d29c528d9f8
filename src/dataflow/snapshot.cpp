#include "dataflow/snapshot.hpp"

#include "base/diagnostic.hpp"
#include "base/nearest.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::dataflow {
namespace {

void check_names(const std::vector<std::string>& reset, const std::vector<Part>& parts, const Snapshot& saved) {
    std::vector<std::string> names;
    for (const auto* list : {&parts, &saved.parts}) {
        for (const Part& part : *list) names.push_back(part.name);
    }
    for (const std::string& name : reset) {
        if (std::ranges::find(names, name) != names.end()) continue;
        const auto nearest = nearest_name(name, names);
        throw Error(render({.message = fmt::format("cannot reset \"{}\": no step, source or sink has that name", name),
                            .help = nearest ? fmt::format("did you mean \"{}\"?", *nearest) : ""}));
    }
}

[[noreturn]] void refuse(const SnapshotStore& store, const Part& saved, const std::string& cause, const char* remedy) {
    refuse_to_resume(store.name(), saved.name, fmt::format("{} \"{}\" {}", name_of(saved.role), saved.name, cause),
                     remedy);
}

}  // namespace

void refuse_to_resume(const std::string& folder, const std::string& name, const std::string& cause,
                      const std::string& remedy) {
    throw Error(render({.place = folder,
                        .message = "cannot resume: " + cause,
                        .help = fmt::format("{}, or drop what is saved for it with `--reset {}`", remedy, name)}));
}

void check_follower(const Part& table, const Part& follower, const std::string& folder) {
    if (table.saved.has_value() == follower.saved.has_value()) return;
    const auto step_of = [](const Part& part) { return part.name.substr(0, part.name.find('/')); };
    const char* const cause = table.saved ? R"(step "{1}" is new, and would lack the rows that "{0}" has already)"
                                          : R"(step "{1}" has rows of "{0}", which starts empty)";
    refuse_to_resume(folder, step_of(table.saved ? table : follower),
                     fmt::format(fmt::runtime(cause), step_of(table), step_of(follower)),
                     table.saved ? "run the job from its start with a new state folder" : "keep the table's state");
}

std::string_view name_of(Role role) {
    switch (role) {
        case Role::source: return "source";
        case Role::watermark: return "watermark";
        case Role::step: return "step";
        case Role::sink: return "sink";
        case Role::commit: return "transactions";
        case Role::rejects: break;
    }
    return "the rejects file";
}

std::optional<std::string> Snapshot::receipt() const {
    const auto found = std::ranges::find(parts, Role::commit, &Part::role);
    return found == parts.end() ? std::nullopt : found->saved;
}

Snapshot resume(std::vector<Part> parts, const SnapshotStore* store, const std::vector<std::string>& reset) {
    Snapshot next = store != nullptr && store->last() ? *store->last() : Snapshot{};
    check_names(reset, parts, next);
    if (next.is_finished && !reset.empty()) {
        throw Error(render({.place = store->name(),
                            .message = "cannot reset a job that has finished",
                            .help = "remove the state folder to run the job again"}));
    }

    std::vector<bool> restored(parts.size());
    for (const Part& saved : next.parts) {
        const auto part = std::ranges::find_if(
            parts, [&](const Part& one) { return one.role == saved.role && one.name == saved.name; });
        const auto is_named = [&](const std::string& name) { return (saved.name + "/").starts_with(name + "/"); };
        // Until a part has been through a barrier there is nothing to lose, so a job that failed at once may be edited.
        const bool is_edited = next.epoch == 0 && (part == parts.end() || part->definition != saved.definition);
        if (!saved.saved || is_edited || saved.role == Role::commit || std::ranges::any_of(reset, is_named)) {
            if (saved.role == Role::step && next.store_epoch != 0) next.abandoned.push_back(saved.first_table);
        } else if (part == parts.end()) {
            if (saved.role != Role::watermark)
                refuse(*store, saved, "has saved state, but is not in the job", "put it back under that name");
        } else if (part->definition != saved.definition) {
            refuse(*store, saved, fmt::format("has changed, from `{}` to `{}`", saved.definition, part->definition),
                   "change it back");
        } else {
            part->first_table = saved.first_table;
            part->saved = saved.saved;
            restored[part - parts.begin()] = true;
        }
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (restored[i] || parts[i].role != Role::step) continue;
        parts[i].first_table = std::exchange(next.next_table, next.next_table + tables_per_step);
    }
    next.parts = std::move(parts);
    return next;
}

}  // namespace keyline::dataflow
