#include "base/shared_library.hpp"

#include <keyline/error.hpp>

#include <dlfcn.h>
#include <fmt/core.h>

namespace keyline {

SharedLibrary::SharedLibrary(const char* file, const char* purpose, const char* package)
    : handle_(dlopen(file, RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Error(fmt::format("{} needs {}; install {} ({})", purpose, file, package, dlerror()));
}

void* SharedLibrary::find(const char* name) const {
    void* const function = dlsym(handle_, name);
    if (function == nullptr) throw Error(dlerror());
    return function;
}

}  // namespace keyline
