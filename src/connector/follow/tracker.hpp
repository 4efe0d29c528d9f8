#pragma once

#include "connector/follow/look.hpp"
#include "connector/text_chunks.hpp"

namespace keyline::connector::follow {

/// Keeps the tracks of a source up with its files. One thread at a time may call it.
class Tracker {
public:
    /// What a look has come to.
    struct Findings {
        /// The last lines of files that are gone.
        std::vector<PlacedPiece> remains;
        /// Each says what may not have been read.
        std::vector<std::string> losses;
        std::vector<Wait> waits;
        /// Tracks have come, gone or moved.
        bool has_changes = false;
        /// Files have to be marked, or may have changed before they were being watched.
        bool needs_another = false;
    };

    /// Without `saved`, the source starts here, and so has no use for rotations that no address names.
    Tracker(runtime::Platform& platform, const runtime::FileWatch& watch, std::vector<std::string> addresses,
            std::set<std::string> outputs, std::optional<std::vector<Entry>> saved, bool was_copied);

    /// It blocks. Throws `Error` if a folder cannot be listed.
    Findings look();
    /// Holds back each track that comes after one of its origin that is in doubt, until the next look.
    void hold_back();

    /// In the order of reading.
    const Tracks& tracks() const { return tracks_; }
    /// The number of the track that a watch is for.
    std::optional<std::size_t> watched_by(runtime::FileWatch::Id watch) const;
    /// Whether nobody is likely to write to its file any more.
    bool is_abandoned(const Track& track, const runtime::FileStatus& status) const;

private:
    bool mark();
    Look steady_look(bool has_marked);
    bool follow(Track& track, const Look::Fate& fate, const Look& look, Findings& findings);
    void pass_to_heir(Track& track, const Look::Fate& fate, const Look& look, Findings& findings);
    void give_up(Track& track, const Look& look, Findings& findings) const;
    void admit(const std::string& path, Look& look, Findings& findings);
    void note_troubles(const Look& look);
    void place(Track& track, const std::string& path, const runtime::FileStatus& status);
    void ration_descriptors();
    void renew_watches(const Look& look, Findings& findings);
    void tell(const Look& look, Findings& findings);
    bool is_stale(const runtime::FileStatus& status) const;

    runtime::Platform& platform_;
    const runtime::FileWatch& watch_;
    const std::vector<std::string> addresses_;
    const std::set<std::string> outputs_;
    bool is_starting_;
    bool was_copied_;
    Tracks tracks_;
    /// Each watch, with the number of its track if it has one.
    std::map<runtime::FileWatch::Id, std::optional<std::size_t>> watches_;
    std::set<std::string> told_copies_;
    /// The origins that have a file which the last look could not place among the others.
    std::set<std::string> troubled_;
};

}  // namespace keyline::connector::follow
