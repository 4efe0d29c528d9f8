#pragma once

#include "base/names.hpp"

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace keyline::runtime {

/// Such as "cannot open sales.csv: No such file or directory".
[[noreturn]] inline void throw_system_error(const std::string& action, int code = errno) {
    throw Error("cannot " + action + ": " + std::generic_category().message(code));
}

/// Owns a descriptor that is no file.
class Descriptor {
public:
    /// Takes what a system call returned, and throws if that is a failure.
    Descriptor(int descriptor, const char* action) : descriptor_(descriptor) {
        if (descriptor < 0) throw_system_error(action);
    }
    Descriptor(Descriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    Descriptor& operator=(Descriptor&&) = delete;
    ~Descriptor() {
        if (descriptor_ >= 0) ::close(descriptor_);
    }

    int get() const { return descriptor_; }

private:
    int descriptor_;
};

}  // namespace keyline::runtime
