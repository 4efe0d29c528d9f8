#include "connector/follow/survey.hpp"

#include "base/names.hpp"
#include "connector/file_list.hpp"

#include <algorithm>
#include <filesystem>

namespace keyline::connector::follow {
namespace {

using runtime::FileStatus;
using runtime::folder_of;

class Surveyor {
public:
    Surveyor(runtime::FileSystem& files, const Scope& scope) : files_(files), scope_(scope), origins_(scope.origins) {
        for (const std::string& path : scope.paths) found_.files[path];
    }

    void add_address(const std::string& address) {
        const bool is_literal = !is_pattern(address) || files_.status(address);
        const std::vector<std::string> paths = is_literal ? std::vector{address} : files_.match(address);
        if (paths.empty() || (is_literal && !files_.status(address))) found_.vacant.push_back(address);
        for (const std::string& path : paths) {
            const std::string whole = resolved(folder_of(path)) / std::filesystem::path(path).filename();
            found_.files[whole].role = Sighting::Role::named;
            origins_.insert(whole);
        }
        // A folder that is missing or is named by a pattern may appear in the one above it.
        for (std::string folder = folder_of(address);; folder = folder_of(folder)) {
            if (files_.status(folder)) return void(found_.folders.insert(resolved(folder)));
            for (const std::string& match : files_.match(folder)) found_.folders.insert(resolved(match));
            if (folder == folder_of(folder)) return;
        }
    }

    /// All names are listed before any file is inspected. So whatever was written to an old file before its successor
    /// was made is seen along with that.
    Survey finish() {
        for (const std::string& origin : origins_) found_.folders.insert(folder_of(origin));
        found_.folders.insert(scope_.folders.begin(), scope_.folders.end());
        // While names are being shifted, one may be missing from its folder's list, and be back when it is inspected.
        for (const auto& [path, sighting] : found_.files) add_if_rotation(path);
        for (const std::string& folder : found_.folders) add_neighbours(folder);
        for (auto file = found_.files.begin(); file != found_.files.end();) {
            file = inspect(file->first, file->second) ? std::next(file) : found_.files.erase(file);
        }
        return std::move(found_);
    }

private:
    const std::filesystem::path& resolved(const std::string& folder) {
        const auto [known, is_new] = resolved_.try_emplace(folder);
        if (is_new) known->second = folder_of(whole_path(folder + "/name"));
        return known->second;
    }

    std::vector<std::string> names_in(const std::string& folder) {
        try {
            return files_.list(folder);
        } catch (const Error&) {
            const std::optional<FileStatus> status = files_.status(folder);
            if (status && status->kind == FileStatus::Kind::folder) throw;
            return {};
        }
    }

    void add_neighbours(const std::string& folder) {
        for (const std::string& name : names_in(folder)) {
            const std::string path = std::filesystem::path(folder) / name;
            if (scope_.folders.contains(folder)) found_.files[path];
            add_if_rotation(path);
        }
    }

    void add_if_rotation(const std::string& path) {
        for (const Namesake& namesake : namesakes_of(path)) {
            if (namesake.link == Namesake::Link::loose || !origins_.contains(namesake.path)) continue;
            Sighting& sighting = found_.files[path];
            if (namesake.link == Namesake::Link::infix) continue;  // It may be another log.
            sighting.role = std::min(sighting.role, Sighting::Role::rotated);
            sighting.origin = namesake.path;
            return;
        }
    }

    bool inspect(const std::string& path, Sighting& sighting) {
        if (scope_.outputs.contains(path) || is_foreign_archive(path)) return false;
        if (sighting.origin.empty()) sighting.origin = path;
        try {
            const std::optional<FileStatus> status = files_.status(path);
            if (status) sighting.status = *status;
            return status && status->kind == FileStatus::Kind::file;
        } catch (const Error&) {
            if (sighting.role != Sighting::Role::other) throw;
            return false;
        }
    }

    runtime::FileSystem& files_;
    const Scope& scope_;
    std::set<std::string> origins_;
    std::map<std::string, std::filesystem::path> resolved_;
    Survey found_;
};

}  // namespace

std::set<std::string> Survey::moved_in(const Survey& other) const {
    std::set<std::string> moved;
    const auto add_missing = [&](const Survey& from, const Survey& in) {
        for (const auto& [path, sighting] : from.files) {
            const auto found = in.files.find(path);
            if (found != in.files.end() && found->second.status.is_same_file(sighting.status)) continue;
            moved.insert(path);
            for (Namesake& namesake : namesakes_of(path)) moved.insert(std::move(namesake.path));
        }
    };
    add_missing(*this, other);
    add_missing(other, *this);
    return moved;
}

Survey survey(runtime::FileSystem& files, const std::vector<std::string>& addresses, const Scope& scope) {
    Surveyor surveyor(files, scope);
    for (const std::string& address : addresses) surveyor.add_address(address);
    return surveyor.finish();
}

}  // namespace keyline::connector::follow
