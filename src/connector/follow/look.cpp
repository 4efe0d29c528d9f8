#include "connector/follow/look.hpp"

#include "connector/file_list.hpp"

#include <algorithm>
#include <tuple>

namespace keyline::connector::follow {

using Match = Fingerprint::Match;
using Role = Sighting::Role;

namespace {

bool has_same_length(const Fingerprint& seen, const runtime::File& file) {
    const std::uint64_t most = is_compressed(file.name()) ? Fingerprint::head_bytes : UINT64_MAX;
    return Fingerprint::of(file).length == std::min(seen.length, most);
}

}  // namespace

/// Copies are looked for before tracks are verified. So if a copy seems to differ from its original only because that
/// has just been truncated, the truncation is seen too.
Look::Look(runtime::FileSystem& files, Survey found, Tracks& tracks, bool was_copied)
    : survey(std::move(found)), fates(tracks.size()), files_(files), tracks_(tracks), was_copied_(was_copied) {
    claim_by_identity();
    find_copies();
    for (std::size_t number = 0; number < tracks.size(); ++number) verify(*tracks[number], fates[number]);
    if (is_void) return;
    for (std::size_t number = 0; number < tracks.size(); ++number) {
        const Track& track = *tracks[number];
        Fate& fate = fates[number];
        if (fate.path.empty() && track.at.seen.length != 0) find_heir(track, fate);
        is_eventful |= fate.path != track.path;
    }
    add_missed_rotations();
    list_newcomers();
    is_eventful |= !newcomers.empty();
}

void Look::claim_by_identity() {
    std::multimap<std::pair<std::uint64_t, std::int64_t>, std::size_t> known;
    for (std::size_t number = 0; number < tracks_.size(); ++number) {
        if (!tracks_[number]->is_broken)
            known.emplace(std::pair(tracks_[number]->inode, tracks_[number]->born), number);
    }
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::string> unknown;  // One name of each.
    for (const auto& [path, sighting] : survey.files) {
        const runtime::FileStatus& status = sighting.status;
        const auto [first, last] = known.equal_range({status.inode, status.born});
        // Devices are numbered anew when a machine starts, so they are not saved.
        const auto owner = std::find_if(first, last, [&](const auto& one) {
            const std::uint64_t device = tracks_[one.second]->status.device;
            return device == 0 || device == status.device;
        });
        std::string& name = owner == last ? unknown[{status.device, status.inode}] : fates[owner->second].path;
        if (name.empty() || sighting.role < survey.files.at(name).role) name = path;
    }
    for (const auto& [identity, path] : unknown) {
        strangers_.insert(path);
        for (Namesake& namesake : namesakes_of(path)) named_after_.emplace(std::move(namesake.path), path);
    }
}

void Look::find_copies() {
    for (std::size_t number = 0; number < tracks_.size() && !strangers_.empty(); ++number) {
        Track& track = *tracks_[number];
        const std::string& found = fates[number].path;
        if (track.is_broken || (found.empty() && !track.file)) continue;
        const std::string& name = found.empty() ? track.path : found;
        const auto [first, last] = named_after_.equal_range(track.origin);
        for (auto named = first; named != last; ++named) {
            const std::string& path = named->second;
            // Of a file that has been rotated, any other rotation is another generation, unless it is compressed.
            const bool is_namesake = name == track.origin || path.starts_with(name) || is_compressed(path);
            if (copies.contains(path) || survey.files.at(path).role == Role::other || !is_namesake) continue;
            track.is_suspect = true;
            attempt(path, [&] {
                const FilePtr copy = open(path);
                const FilePtr original = track.file ? track.file : open(found);
                if (!copy || !original || !could_be_copy(*copy, *original)) return;
                copies.emplace(path, name);
                copied_tracks_.emplace(path, &track);
                fates[number].copy = path;
            });
        }
    }
    for (const auto& [other, path] : named_after_) {
        if (strangers_.contains(other) && !copies.contains(path) && is_copy_of(path, other))
            copies.emplace(path, other);
    }
}

/// Of two files that are both new.
bool Look::is_copy_of(const std::string& path, const std::string& other) {
    const Sighting& later = survey.files.at(path);
    const Sighting& earlier = survey.files.at(other);
    if (later.role == Role::other || earlier.role == Role::other) return false;
    if (!is_compressed(path) && later.status.born <= earlier.status.born) return false;
    bool is_copy = false;
    attempt(path, [&] {
        const FilePtr copy = open(path);
        const FilePtr original = open(other);
        is_copy = copy && original && could_be_copy(*copy, *original);
    });
    return is_copy;
}

void Look::verify(Track& track, const Fate& fate) {
    if (track.is_broken || (fate.path.empty() && !track.file)) return;
    const runtime::FileStatus now = fate.path.empty() ? track.file->status() : survey.files.at(fate.path).status;
    if (now.size != track.status.size || now.modified != track.status.modified) track.is_suspect = true;
    if (!track.is_suspect) return;
    attempt(fate.path.empty() ? track.path : fate.path, [&] {
        const FilePtr file = track.file ? track.file : open(fate.path);
        if (!file) return;
        track.is_broken = track.at.seen.match(*file) != Match::whole;
        track.has_more = track.is_read() && (now.size != track.at.size || (track.has_more && !track.is_unmarked()));
        track.is_suspect = track.has_more && track.is_unmarked();
        is_void |= track.is_broken;
    });
}

void Look::find_heir(const Track& track, Fate& fate) {
    // While its own file is open and may still grow, only one that has taken its very place is its heir.
    const bool is_over = track.is_broken || !track.file || track.is_complete();
    const bool is_telling = track.at.seen.is_telling();
    std::vector<std::string> candidates;
    const auto [first, last] = named_after_.equal_range(track.origin);
    for (auto named = first; named != last && is_over; ++named) candidates.push_back(named->second);
    std::ranges::sort(candidates, {}, [this](const std::string& path) { return age(path); });
    // What was seen may be so short that an older rotation starts with it too.
    std::ranges::stable_partition(candidates, [&](const std::string& path) {
        return !copied_tracks_.contains(path) || copied_tracks_.at(path) == &track;
    });
    if (was_copied_) candidates.insert(candidates.begin(), track.path);
    // Editors and rsync put a longer copy in a file's place. One that has been moved away was rotated, and its
    // successor may start with the same few bytes by chance.
    const bool was_rotated = track.path != track.origin || (track.file && track.file->status().links != 0);
    if (!track.is_broken && (is_telling || !was_rotated)) candidates.push_back(track.path);
    const std::size_t by_name = candidates.size();
    if (is_telling && track.is_broken) candidates.insert(candidates.end(), strangers_.begin(), strangers_.end());

    for (std::size_t tried = 0; tried < candidates.size() && fate.match != Match::whole; ++tried) {
        const std::string& path = candidates[tried];
        if (!strangers_.contains(path)) continue;
        attempt(path, [&] {
            const FilePtr file = open(path);
            if (!file || (file->status().inode == track.inode && track.is_broken)) return;
            Match match = track.at.seen.match(*file);
            if (match != Match::none && track.is_complete() && !has_same_length(track.at.seen, *file)) return;
            // Lines that are written between a copy and the truncation may have been read all the same.
            if (match == Match::start && (tried >= by_name || path == track.path)) match = Match::none;
            if (match > fate.match) fate = {.heir = path, .match = match};
        });
    }
    strangers_.erase(fate.heir);
    copies.erase(fate.heir);
}

/// A name such as `app-2.log` may be that of another log, unless a file that was read before it has got one like it.
void Look::add_missed_rotations() {
    std::set<std::string> origins;
    for (std::size_t number = 0; number < tracks_.size(); ++number) {
        const std::string& origin = tracks_[number]->origin;
        const std::string& rotated = fates[number].heir.empty() ? fates[number].path : fates[number].heir;
        if (!is_infixed(rotated, origin) || !origins.insert(origin).second) continue;
        const auto [first, last] = named_after_.equal_range(origin);
        for (auto named = first; named != last; ++named) {
            const std::string& path = named->second;
            if (!strangers_.contains(path) || !is_infixed(path, origin) || age(path) < age(rotated)) continue;
            Sighting& sighting = survey.files.at(path);
            sighting.role = std::min(sighting.role, Role::rotated);
            sighting.origin = origin;
        }
    }
}

void Look::list_newcomers() {
    std::vector<std::tuple<std::string, bool, Age, std::string>> order;
    for (const std::string& path : strangers_) {
        const Sighting& sighting = survey.files.at(path);
        if (sighting.role == Role::other) troubles.erase(path);
        if (sighting.role == Role::other || copies.contains(path) || troubles.contains(path)) continue;
        order.emplace_back(natural_order_key(sighting.origin), sighting.origin == path, age(path), path);
    }
    std::ranges::sort(order);
    for (auto& one : order) newcomers.push_back(std::move(std::get<3>(one)));
}

std::set<std::string> Look::folders_to_search() const {
    std::set<std::string> folders;
    for (std::size_t number = 0; number < tracks_.size(); ++number) {
        if (fates[number].path.empty()) folders.insert(runtime::folder_of(tracks_[number]->path));
    }
    return folders;
}

bool Look::has_new_rotation_of(const std::string& origin) const {
    const auto [first, last] = named_after_.equal_range(origin);
    return std::any_of(first, last, [&](const auto& named) { return survey.files.at(named.second).origin == origin; });
}

Look::FilePtr Look::open(const std::string& path) const {
    return open_if_same(files_, path, survey.files.at(path).status);
}

void Look::attempt(const std::string& path, const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        troubles.emplace(path, error.what());
    }
}

std::shared_ptr<const runtime::File> open_if_same(runtime::FileSystem& files, const std::string& path,
                                                  const runtime::FileStatus& status) {
    try {
        auto file = std::make_shared<const runtime::File>(files, path, runtime::Access::read);
        return file->status().is_same_file(status) ? file : nullptr;
    } catch (const Error&) {
        if (const auto now = files.status(path); now && now->is_same_file(status)) throw;
        return nullptr;
    }
}

}  // namespace keyline::connector::follow
