#pragma once

#include "runtime/descriptor.hpp"
#include "runtime/reactor.hpp"

#include <array>
#include <set>

namespace keyline::runtime {

/// The kernel's notices of files that are written and of names that come and go. They only save time: some file systems
/// give none, and the kernel may refuse to watch.
class FileWatch {
public:
    using Id = int;
    static constexpr Id none = -1;

    struct Notices {
        std::set<Id> written;
        /// Names have changed, or notices have been dropped.
        bool has_renames = false;
    };

    FileWatch();

    // Any thread may call these. A watch stays with its file when that is renamed, and a file has only one.
    Id watch_file(const std::string& path) const;
    Id watch_folder(const std::string& path) const;
    void forget(Id watch) const;

    // One shard calls these. Its transfers are cancelled before this is destroyed.
    void listen(Reactor& reactor);
    bool has_heard() const { return reading_.done; }
    /// Adds what it has heard, and listens again.
    void take(Reactor& reactor, Notices& notices);

private:
    int descriptor() const { return inotify_ ? inotify_->get() : -1; }

    std::optional<Descriptor> inotify_;
    std::array<char, 4096> events_{};
    Transfer reading_;
};

}  // namespace keyline::runtime
