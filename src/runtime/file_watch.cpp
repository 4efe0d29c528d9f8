#include "runtime/file_watch.hpp"

#include <sys/inotify.h>

#include <cstring>

namespace keyline::runtime {

FileWatch::FileWatch() {
    const int descriptor = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (descriptor >= 0) inotify_.emplace(descriptor, "watch files");
}

FileWatch::Id FileWatch::watch_file(const std::string& path) const {
    return inotify_add_watch(descriptor(), path.c_str(), IN_MODIFY);
}

FileWatch::Id FileWatch::watch_folder(const std::string& path) const {
    return inotify_add_watch(descriptor(), path.c_str(), IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR);
}

void FileWatch::forget(Id watch) const { inotify_rm_watch(descriptor(), watch); }

void FileWatch::listen(Reactor& reactor) {
    reading_ = {.descriptor = descriptor(), .data = events_.data(), .size = events_.size()};
    if (inotify_) reactor.submit(reading_);
}

void FileWatch::take(Reactor& reactor, Notices& notices) {
    if (reading_.result < 0) throw_system_error("watch files", static_cast<int>(-reading_.result));
    inotify_event event{};
    for (std::size_t at = 0; at < static_cast<std::size_t>(reading_.result); at += sizeof event + event.len) {
        std::memcpy(&event, events_.data() + at, sizeof event);
        if ((event.mask & IN_MODIFY) != 0) {
            notices.written.insert(event.wd);
        } else if ((event.mask & IN_IGNORED) == 0) {
            notices.has_renames = true;
        }
    }
    listen(reactor);
}

}  // namespace keyline::runtime
