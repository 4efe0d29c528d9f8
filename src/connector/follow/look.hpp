#pragma once

#include "connector/follow/survey.hpp"
#include "connector/follow/track.hpp"

namespace keyline::connector::follow {

/// What has become of the files that a source knows, and which others are new. Making one blocks. It changes only what
/// tracks know of their files' soundness, so it can be made again if files move meanwhile.
class Look {
public:
    /// What has become of one track. With neither, its file has gone out of sight.
    struct Fate {
        /// Where its file is.
        std::string path;
        /// Or the copy in which its records go on.
        std::string heir;
        Fingerprint::Match match = Fingerprint::Match::none;
        /// A file that holds nothing but what its own does.
        std::string copy;
    };

    /// `was_copied` says that no file is likely to have the identity that was saved for it.
    Look(runtime::FileSystem& files, Survey found, Tracks& tracks, bool was_copied);

    /// The folders that it would have to see all of, to find the files that it misses.
    std::set<std::string> folders_to_search() const;
    bool has_new_rotation_of(const std::string& origin) const;
    /// Of a path in the survey.
    Age age(const std::string& path) const { return age_of(path, survey.files.at(path).status.modified); }

    Survey survey;
    /// For each track.
    std::vector<Fate> fates;
    /// Paths of files to add, in the order in which to read them.
    std::vector<std::string> newcomers;
    /// Paths of files that hold nothing but what another does, each with that other.
    std::map<std::string, std::string> copies;
    /// Paths of files that cannot be read, each with the cause.
    std::map<std::string, std::string> troubles;
    /// The origins whose files have moved meanwhile. Nothing here counts for them.
    std::set<std::string> unsteady;
    /// A track has been found broken, so nothing else here counts.
    bool is_void = false;
    /// Something has come, gone or moved.
    bool is_eventful = false;

private:
    using FilePtr = std::shared_ptr<const runtime::File>;

    void claim_by_identity();
    void find_copies();
    bool is_copy_of(const std::string& path, const std::string& other);
    void verify(Track& track, const Fate& fate);
    void find_heir(const Track& track, Fate& fate);
    void add_missed_rotations();
    void list_newcomers();
    FilePtr open(const std::string& path) const;
    /// Notes a trouble with the path if the action throws.
    void attempt(const std::string& path, const std::function<void()>& action);

    runtime::FileSystem& files_;
    Tracks& tracks_;
    const bool was_copied_;
    /// The files that no track has, and for each path the others of them that are named after it.
    std::set<std::string> strangers_;
    std::multimap<std::string, std::string> named_after_;
    /// For those of them that are copies of a track's file: that track.
    std::map<std::string, const Track*> copied_tracks_;
};

}  // namespace keyline::connector::follow
