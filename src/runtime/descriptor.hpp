#pragma once

#include "base/names.hpp"

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace keyline::runtime {

/// Such as "cannot open sales.csv: No such file or directory".
[[noreturn]] inline void throw_system_error(const std::string& action, int code = errno) {
    throw Error("cannot " + action + ": " + std::generic_category().message(code));
}

/// A descriptor that a reactor has for itself.
class Descriptor {
public:
    /// Takes what a system call returned, and throws if that is a failure.
    Descriptor(int descriptor, const char* action) : descriptor_(descriptor) {
        if (descriptor < 0) throw_system_error(action);
    }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { ::close(descriptor_); }

    int get() const { return descriptor_; }

private:
    int descriptor_;
};

}  // namespace keyline::runtime
