#include "connector/follow/tracker.hpp"

#include "connector/file_list.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::connector::follow {
namespace {

using runtime::FileStatus;
using runtime::FileWatch;

/// A writer is taken to have let go of a file that was rotated and has then been left alone for this long.
constexpr std::chrono::seconds time_to_let_go(5);
constexpr std::size_t most_kept_open = 128;
/// Files whose names never stand still must not stop the reading of others.
constexpr int most_attempts = 4;

void keep_remains(Track& track, Tracker::Findings& findings) {
    if (!track.cursor) return;
    track.cursor->finish(
        [&](Piece piece) { findings.remains.push_back(PlacedPiece::of_file(std::move(piece), track.cursor->name())); });
}

}  // namespace

Tracker::Tracker(runtime::Platform& platform, const FileWatch& watch, std::vector<std::string> addresses,
                 std::set<std::string> outputs, std::optional<std::vector<Entry>> saved, bool was_copied)
    : platform_(platform),
      watch_(watch),
      addresses_(std::move(addresses)),
      outputs_(std::move(outputs)),
      is_starting_(!saved),
      was_copied_(was_copied) {
    if (!saved) return;
    for (Entry& entry : *saved) tracks_.push_back(std::make_unique<Track>(Track{std::move(entry)}));
}

Tracker::Findings Tracker::look() {
    Look look = steady_look(mark());
    Findings findings{.has_changes = look.is_eventful, .needs_another = !look.unsteady.empty()};
    troubled_ = look.unsteady;
    note_troubles(look);
    for (std::size_t number = 0; number < tracks_.size(); ++number) {
        if (look.unsteady.contains(tracks_[number]->origin)) continue;
        if (!follow(*tracks_[number], look.fates[number], look, findings)) tracks_[number] = nullptr;
    }
    std::erase(tracks_, nullptr);
    for (const std::string& path : look.newcomers) {
        if (!look.unsteady.contains(look.survey.files.at(path).origin)) admit(path, look, findings);
    }
    note_troubles(look);
    ration_descriptors();
    renew_watches(look, findings);
    tell(look, findings);
    hold_back();
    findings.needs_another |= std::ranges::any_of(tracks_, [&](const std::unique_ptr<Track>& track) {
        return track->is_in_doubt() && !troubled_.contains(track->origin) && !look.troubles.contains(track->path);
    });
    is_starting_ = false;
    was_copied_ &= !look.unsteady.empty();
    return findings;
}

void Tracker::hold_back() {
    std::set<std::string> held = troubled_;
    for (const std::unique_ptr<Track>& track : tracks_) {
        track->is_held = held.contains(track->origin);
        if (track->is_in_doubt()) held.insert(track->origin);
    }
}

/// A copy is made before its original is truncated. So a survey that follows a file's fingerprint sees the copies of
/// all that the file held before, and they are read first. Says whether it has taken any.
bool Tracker::mark() {
    bool has_marked = false;
    for (const std::unique_ptr<Track>& track : tracks_) {
        if (!track->is_unmarked() || !track->has_more) continue;
        try {
            const auto file = track->file ? track->file : open_if_same(platform_.files(), track->path, track->status);
            if (file) track->at.seen = Fingerprint::of(*file);
        } catch (const Error&) {
            track->is_suspect = true;  // The look says why.
        }
        has_marked |= !track->is_unmarked();
    }
    return has_marked;
}

/// A rotation is several steps, and a survey is too. So what one finds counts only if the next finds the same.
Look Tracker::steady_look(bool has_marked) {
    Scope scope{.outputs = outputs_};
    for (const std::unique_ptr<Track>& track : tracks_) {
        scope.paths.insert(track->path);
        scope.origins.insert(track->origin);
    }
    runtime::FileSystem& files = platform_.files();
    for (int attempts = 1;; ++attempts) {
        Look look(files, survey(files, addresses_, scope), tracks_, was_copied_);
        look.is_eventful |= has_marked || attempts > 1;
        const std::size_t searched = scope.folders.size();
        scope.folders.merge(look.folders_to_search());
        if (look.is_void || scope.folders.size() != searched) continue;
        if (look.is_eventful) look.unsteady = look.survey.moved_in(survey(files, addresses_, scope));
        if (!look.unsteady.empty() && attempts < most_attempts) continue;
        if (is_starting_) look.unsteady.clear();  // Later, what is there now could not be told from what is new.
        return look;
    }
}

/// False if nothing is left of the track.
bool Tracker::follow(Track& track, const Look::Fate& fate, const Look& look, Findings& findings) {
    if (!fate.heir.empty()) {
        pass_to_heir(track, fate, look, findings);
    } else if (!fate.path.empty()) {
        place(track, fate.path, look.survey.files.at(fate.path).status);
    } else if (track.file && !track.is_broken) {
        track.is_away = true;
        track.copy = fate.copy;
        track.status = track.file->status();
        const bool is_spent = track.is_read() ? track.is_complete() : is_stale(track.status);
        // A file that could not be opened may be its copy, which would later pass for new.
        if (is_spent && track.status.links == 0 && look.troubles.empty()) return false;
    } else if (!track.is_complete() && troubled_.contains(track.origin)) {
        track.has_more = track.is_suspect = true;  // Its heir may be the file that cannot be read.
    } else {
        give_up(track, look, findings);
        return false;
    }
    if (track.is_read() && !track.at.is_finished && !is_compressed(track.path) && is_abandoned(track, track.status))
        track.has_more = true;
    return true;
}

void Tracker::pass_to_heir(Track& track, const Look::Fate& fate, const Look& look, Findings& findings) {
    const FileStatus& status = look.survey.files.at(fate.heir).status;
    const bool is_in_place = fate.heir == track.path;
    const bool is_short = fate.match == Fingerprint::Match::start;
    if (is_short) {
        const auto file = open_if_same(platform_.files(), fate.heir, status);
        track.has_more = track.is_suspect = !file;
        if (!file) return;  // It has moved on, and the next look finds it.
        track.at.seen = Fingerprint::of(*file);
    }
    const bool is_drained = track.is_away && track.is_complete();
    if (is_drained || (is_short && !is_compressed(fate.heir) && track.at.seen.length <= track.at.bookmark.offset)) {
        keep_remains(track, findings);
        track.kind = Entry::Kind::ignored;
    } else if (track.is_read() && !is_in_place) {
        track.kind = Entry::Kind::copy;
    }
    track.close();
    track.watch = FileWatch::none;
    track.is_broken = track.is_suspect = false;
    track.has_more = track.is_read();
    track.at.is_finished = false;
    track.at.size = 0;
    place(track, fate.heir, status);
}

void Tracker::give_up(Track& track, const Look& look, Findings& findings) const {
    keep_remains(track, findings);
    const bool is_unread = track.has_more || track.at.size != track.status.size;
    const bool was_unwatched = track.status.device == 0;
    // Nothing tells which is the copy of a file that was empty, but a new one is read in any case.
    if (track.at.seen.length == 0 && (was_copied_ || look.has_new_rotation_of(track.origin))) return;
    if (track.is_complete() || (!track.is_broken && !is_unread && !was_unwatched)) return;
    const std::uint64_t line = track.at.bookmark.line;
    findings.losses.push_back(fmt::format(
        "{} {}, and no copy of it is beside it; if it had more than the {} line{} that had been read, the rest is lost",
        shown_path(track.path), track.is_broken ? "was truncated or written over" : "has been removed or replaced",
        line - 1, line == 2 ? "" : "s"));
}

void Tracker::admit(const std::string& path, Look& look, Findings& findings) {
    const Sighting& sighting = look.survey.files.at(path);
    auto track = std::make_unique<Track>();
    if (is_starting_ && sighting.role != Sighting::Role::named) track->kind = Entry::Kind::ignored;
    try {
        const auto file = open_if_same(platform_.files(), path, sighting.status);
        if (!file && track->is_read() && is_compressed(path)) {
            findings.needs_another = true;  // It has just moved.
            troubled_.insert(sighting.origin);
            return;
        }
        if (file && (!track->is_read() || is_compressed(path))) track->at.seen = Fingerprint::of(*file);
        if (is_compressed(path) && track->at.seen.length == 0) return;
    } catch (const Error& error) {
        if (track->is_read()) return void(look.troubles.emplace(path, error.what()));
    }
    track->origin = sighting.origin;
    track->is_suspect = track->is_unmarked();
    track->has_more = track->is_read();
    place(*track, path, sighting.status);
    // A later file may have been rotated as well since it was first seen.
    const auto is_successor = [&](const std::unique_ptr<Track>& other) {
        if (other->origin != sighting.origin) return false;
        if (other->path == other->origin && !other->is_away && !other->is_broken) return true;
        const bool has_copy = other->is_away && !other->copy.empty();
        return look.age(path) < age_of(has_copy ? other->copy : other->path, other->status.modified);
    };
    tracks_.insert(sighting.origin == path ? tracks_.end() : std::ranges::find_if(tracks_, is_successor),
                   std::move(track));
}

void Tracker::note_troubles(const Look& look) {
    for (const auto& [path, cause] : look.troubles) {
        if (look.survey.files.contains(path)) troubled_.insert(look.survey.files.at(path).origin);
    }
}

void Tracker::place(Track& track, const std::string& path, const FileStatus& status) {
    if (track.is_read() && (track.watch == FileWatch::none || track.path != path))
        track.watch = watch_.watch_file(path);
    track.path = path;
    track.inode = status.inode;
    track.born = status.born;
    track.status = status;
    track.is_away = false;
}

/// A file that is open can be read to its end wherever it goes. Those that were written last are the likeliest to move.
void Tracker::ration_descriptors() {
    std::vector<Track*> by_age;
    for (const std::unique_ptr<Track>& track : tracks_) by_age.push_back(track.get());
    std::ranges::sort(by_age, std::greater(), [](const Track* track) { return track->status.modified; });
    for (std::size_t rank = 0; rank < by_age.size(); ++rank) {
        Track& track = *by_age[rank];
        track.is_kept_open = rank < most_kept_open || (track.is_away && track.is_read() && !track.at.is_finished);
        if (!track.is_kept_open && !track.has_more) track.close();
        try {
            if (track.is_kept_open && !track.file)
                track.file = open_if_same(platform_.files(), track.path, track.status);
        } catch (const Error&) {
            track.is_suspect = track.is_read();  // The next look says why.
        }
    }
}

void Tracker::renew_watches(const Look& look, Findings& findings) {
    const auto before = std::exchange(watches_, {});
    for (const std::string& folder : look.survey.folders) watches_[watch_.watch_folder(folder)];
    for (const auto& [path, original] : look.copies) watches_[watch_.watch_file(path)];
    watches_.erase(FileWatch::none);
    findings.needs_another |=
        std::ranges::any_of(watches_, [&](const auto& one) { return !before.contains(one.first); });
    for (std::size_t number = 0; number < tracks_.size(); ++number) watches_[tracks_[number]->watch] = number;
    for (const auto& [watch, track] : before) {
        if (!watches_.contains(watch)) watch_.forget(watch);
    }
}

void Tracker::tell(const Look& look, Findings& findings) {
    for (const auto& [path, cause] : look.troubles) findings.waits.push_back({shown_path(path), cause});
    for (const std::string& address : look.survey.vacant) {
        const auto is_its = [whole = whole_path(address), &address](const std::unique_ptr<Track>& track) {
            return is_pattern(address) || track->origin == whole;
        };
        if (std::ranges::none_of(tracks_, is_its))
            findings.waits.push_back(
                {address, is_pattern(address) ? "no file matches it yet" : "there is no such file yet", false});
    }
    std::erase_if(told_copies_, [&](const std::string& path) { return !look.copies.contains(path); });
    for (const auto& [path, original] : look.copies) {
        const FileStatus& status = look.survey.files.at(path).status;
        const bool is_leaving = !look.survey.files.contains(original);
        if (status.size == 0 || is_leaving || !is_stale(status) || !told_copies_.insert(path).second) continue;
        findings.losses.push_back(
            fmt::format("{} holds only what {} starts with, so it is taken for a copy and not read", shown_path(path),
                        shown_path(original)));
    }
}

std::optional<std::size_t> Tracker::watched_by(FileWatch::Id watch) const {
    const auto found = watches_.find(watch);
    return found == watches_.end() ? std::nullopt : found->second;
}

bool Tracker::is_abandoned(const Track& track, const FileStatus& status) const {
    return track.kind == Entry::Kind::copy || ((track.is_away || track.path != track.origin) && is_stale(status));
}

bool Tracker::is_stale(const FileStatus& status) const {
    return std::chrono::microseconds(platform_.wall_clock()) - std::chrono::nanoseconds(status.changed) >=
           time_to_let_go;
}

}  // namespace keyline::connector::follow
