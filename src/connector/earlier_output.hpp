#pragma once

#include "runtime/file.hpp"

namespace keyline::connector {

/// What a file held before an endless job began to append to it, unpacked if it is compressed.
class EarlierOutput {
public:
    /// Looks at the first `length` stored bytes. It blocks. Throws `Error` if they are compressed and not whole, since
    /// nothing that followed could be read then.
    EarlierOutput(const runtime::File& file, std::uint64_t length);

    bool empty() const { return head_.empty(); }
    bool ends_line() const { return last_ == '\n'; }
    /// As far as its first MiB shows.
    bool starts_with(std::string_view text) const;

private:
    void note(std::string_view text);

    std::string head_;
    char last_ = '\n';
};

}  // namespace keyline::connector
