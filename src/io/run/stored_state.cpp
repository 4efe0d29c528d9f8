#include "io/run/stored_state.hpp"

#include "base/page.hpp"
#include "checkpoint/state_folder.hpp"
#include "connector/file_progress.hpp"
#include "connector/follow/reader.hpp"
#include "connector/kafka/partitions.hpp"
#include "dataflow/keyed/step_state.hpp"
#include "dataflow/keyed/timed_cell.hpp"
#include "dataflow/windows/slicing.hpp"
#include "io/requests/spec.hpp"
#include "io/text/tcp.hpp"
#include "io/topics/topics.hpp"
#include "row/time_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace keyline::io {
namespace {

using dataflow::Role;
using dataflow::SavedStep;

constexpr std::size_t reading_bytes = 32 << 20;

std::string store_key(state::TableId table, std::string_view key, bool is_word) {
    Array<char> bytes;
    state::write_store_prefix(bytes, table, std::nullopt, state::group_of_bytes(key, is_word));
    bytes.append(key);
    return std::string(stored::view(bytes));
}

class StoredPages final : public dataflow::ReadOnlyPages {
public:
    StoredPages(state::Store* store, state::TableId table) : store_(store), table_(table) {}

    std::string copy(const Id& id) override {
        const std::string key = store_key(table_, {id.data(), id.size()}, false);
        const std::string_view wanted = key;
        std::string bytes;
        store_->get({&wanted, 1}, [&](std::size_t, std::string_view value) { bytes = value; });
        page::check(bytes);
        return bytes;
    }

private:
    state::Store* store_;
    state::TableId table_;
};

std::string file_position(std::string_view saved, bool has_ended) {
    const auto progress = connector::FileProgress::decode(saved);
    if (has_ended) return progress.addresses + ", read to the end";
    if (progress.entries.empty()) return progress.addresses;
    const connector::FileProgress::Entry& last = progress.entries.back();
    return last.bookmark
               ? fmt::format("{}, at line {} (byte {})", last.path, last.bookmark->line, last.bookmark->offset)
               : "after " + last.path;
}

std::string followed_position(std::string_view saved) {
    const auto progress = connector::follow::Progress::decode(saved, "");
    const auto last =
        std::ranges::find_if(progress.entries | std::views::reverse, [](const connector::follow::Entry& entry) {
            return entry.kind != connector::follow::Entry::Kind::ignored && entry.at.bookmark.offset != 0;
        });
    if (last == progress.entries.rend()) return "following " + progress.addresses;
    return fmt::format("following {}; {} at line {} (byte {})", progress.addresses, last->path, last->at.bookmark.line,
                       last->at.bookmark.offset);
}

std::string source_position(const std::string& definition, std::string_view saved) {
    const bool has_ended = stored::read_fixed<char>(saved) != 0;
    if (definition == connector::follow::source_definition) return followed_position(saved);
    if (definition == requests::source_definition) return requests::position_of(saved);
    if (definition == "files" || definition == "standard input") return file_position(saved, has_ended);
    if (definition.starts_with(topic_definition)) {
        const auto offsets = connector::kafka::Offsets::decode(saved);
        return fmt::format("{}, at offsets {}", definition, fmt::join(offsets.next, ", "));
    }
    // The library's own sources start with how many records they have given.
    return fmt::format("at record {}", stored::read_count(saved));
}

std::string watermark_text(Micros watermark) {
    if (watermark == start_of_time) return "";
    return watermark == end_of_time ? "all closed" : "at " + row::timestamp_text(watermark);
}

}  // namespace

StoredState::StoredState(const std::string& folder) {
    // A running job may remove the snapshot between the two steps.
    for (int tries = 1; !store_; ++tries) {
        std::optional<checkpoint::Manifest> manifest = checkpoint::read_manifest(runtime::real_file_system(), folder);
        if (!manifest)
            throw Error(folder + ": there is no checkpoint here; name the folder that a job was given with `--state`");
        const bool is_same = tries > 1 && manifest->snapshot.store_epoch == snapshot().store_epoch;
        manifest_ = std::move(*manifest);
        if (snapshot().store_epoch == 0) return;
        try {
            store_ = state::open_rocks_store({.snapshot = checkpoint::store_folder_in(folder, snapshot().store_epoch),
                                              .memory_bytes = reading_bytes,
                                              .read_only = true});
        } catch (const Error&) {
            if (is_same) throw;
        }
    }
}

std::string StoredState::position_of(const dataflow::Part& part) {
    if (!part.saved) return "";
    std::string_view saved = *part.saved;
    if (part.definition.starts_with(tcp_definition)) {
        const bool has_unsent = part.role == Role::sink && !saved.empty();
        return part.definition + (has_unsent ? fmt::format(", with {} bytes still to send", saved.size()) : "");
    }
    switch (part.role) {
        case Role::source: return source_position(part.definition, saved);
        case Role::watermark: return watermark_text(stored::read_fixed<Micros>(saved));
        case Role::step: return watermark_text(SavedStep::decode(saved).watermark);
        case Role::commit: return fmt::format("id {}", stored::read_text(saved));
        case Role::sink:
        case Role::rejects: break;
    }
    if (saved.empty()) return part.role == Role::sink ? part.definition : "a topic";
    if (part.definition.starts_with("transactions")) return fmt::format("at transaction {}", stored::read_count(saved));
    const std::string_view path = stored::read_text(saved);
    return fmt::format("{}, {} bytes", path, connector::FileMark::read(saved).length);
}

void StoredState::for_each(const dataflow::Part& step, std::optional<std::string_view> key,
                           const std::function<void(const Entry&)>& visit) const {
    if (!store_ || !step.saved) return;
    const SavedStep saved = SavedStep::decode(*step.saved);
    const auto scan = [&](state::TableId table, const std::function<void(std::string_view, std::string_view)>& each) {
        const bool is_direct = key && saved.kind != SavedStep::Kind::window;
        const std::string from = is_direct ? store_key(table, *key, saved.word_keys) : state::table_start(table);
        store_->scan(from, is_direct ? from + '\0' : state::table_start(table + 1),
                     [&](std::string_view found, std::string_view value) {
                         each(found, value);
                         return true;
                     });
    };
    if (saved.kind != SavedStep::Kind::window) {
        return scan(step.first_table + dataflow::main_table, [&](std::string_view found, std::string_view value) {
            visit({found.substr(state::group_prefix_bytes),
                   saved.kind == SavedStep::Kind::timed ? dataflow::TimedCellType::encoded_state(value) : value});
        });
    }

    const dataflow::Slicing slicing(saved.windows);
    for (const bool are_slices : {false, true}) {
        const dataflow::OpenPanes open{slicing, saved.panes_per_block, saved.watermark, are_slices};
        scan(step.first_table + (are_slices ? dataflow::slice_table : dataflow::main_table),
             [&](std::string_view found, std::string_view value) {
                 if (key && found.substr(state::block_prefix_bytes) != *key) return;
                 open.for_each(state::block_in(found), found.substr(state::block_prefix_bytes), value, visit);
             });
    }
}

std::unique_ptr<detail::Pages> StoredState::pages_of(const dataflow::Part& step) const {
    return std::make_unique<StoredPages>(store_.get(), step.first_table + dataflow::page_table);
}

}  // namespace keyline::io
