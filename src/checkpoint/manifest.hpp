#pragma once

#include "dataflow/snapshot.hpp"

namespace keyline::checkpoint {

inline constexpr int format_version = 1;

class Damaged : public Error {
public:
    explicit Damaged(const std::string& how);
};

/// A file of the store's snapshot.
struct StoreFile {
    std::string name;
    std::uint64_t size = 0;
    /// Unset for a large one, whose blocks the store checks as it reads them.
    std::optional<std::uint64_t> hash;
};

/// The file that makes a checkpoint. docs/state-format.md describes its bytes.
struct Manifest {
    std::string encode() const;
    /// Throws `Error` if the bytes are damaged, or in a newer format.
    static Manifest decode(std::string_view bytes);

    dataflow::Snapshot snapshot;
    std::vector<StoreFile> files;
};

}  // namespace keyline::checkpoint
