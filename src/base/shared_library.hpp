#pragma once

namespace keyline {

/// A library that few jobs need and that is slow to load, so that it is opened on first use. It is never closed.
class SharedLibrary {
public:
    /// Throws `Error`, which says what it is needed for and which Debian package has it.
    SharedLibrary(const char* file, const char* purpose, const char* package);

    /// Throws `Error` if it has no such function.
    void* find(const char* name) const;

private:
    void* handle_;
};

}  // namespace keyline

/// Declares a member that points to the library's function of the same name. The name is in parentheses where it is
/// used, if its header makes it a macro too.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name that is declared.
#define KEYLINE_LOADED(library, function) \
    decltype(&::function) function = reinterpret_cast<decltype(&::function)>((library).find(#function))
// NOLINTEND(bugprone-macro-parentheses)
