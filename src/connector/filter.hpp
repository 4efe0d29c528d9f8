#pragma once

#include "base/names.hpp"

#include <memory>
#include <string>
#include <string_view>

namespace keyline::connector {

/// Changes a stream of bytes piece by piece, in bounded memory. It throws `Error` on input that is damaged or cut
/// short; the caller adds the file's name.
class Filter {
public:
    virtual ~Filter() = default;

    /// Takes bytes off the front of `in` and appends at most about `most` bytes to `out`. Call it again until `in` is
    /// empty and nothing more comes. `at_end` says that nothing follows `in`: a decompressor then checks that the
    /// stream is whole, and a compressor ends its member or frame, and may be used again for another.
    virtual void run(std::string_view& in, bool at_end, Array<char>& out, std::size_t most) = 0;

    /// The same, for a loop: false once `in` is empty and nothing has come.
    bool run_some(std::string_view& in, bool at_end, Array<char>& out, std::size_t most = 1 << 20) {
        const std::size_t before = out.size();
        run(in, at_end, out, most);
        return !in.empty() || out.size() != before;
    }
};

/// These are null unless the path ends in `.gz` or `.zst`, in any case.
std::unique_ptr<Filter> decompressor_for(std::string_view path);
std::unique_ptr<Filter> compressor_for(std::string_view path);

/// To UTF-8 from an encoding that iconv knows, or else throws `Error`. Null if `encoding` is empty.
std::unique_ptr<Filter> transcoder_from(const std::string& encoding);

}  // namespace keyline::connector
