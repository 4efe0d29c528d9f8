#pragma once

namespace keyline::cli {

/// Where `generate` looks for the runner library's pkg-config file.
struct LibraryPlaces {
    /// The one that a generated runner was built with. Otherwise it is empty.
    const char* built_with = "";
    /// The folder of installed libraries, from the installation's prefix.
    const char* libdir = "lib";
};

/// For `main`.
void set_library_places(LibraryPlaces places);

}  // namespace keyline::cli
