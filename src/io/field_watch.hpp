#pragma once

#include "io/endpoints.hpp"

#include <keyline/running.hpp>

#include <atomic>

namespace keyline::io {

/// Notes which declared fields a source's records have had. Any thread may call it.
class FieldWatch {
public:
    explicit FieldWatch(const SourceSpec& spec);
    /// After a decoder has given some records. It is empty if the decoder cannot tell.
    void note(const std::vector<bool>& seen);
    void report(Summary& summary) const;

private:
    std::string source_;
    row::Type declared_;
    std::vector<std::atomic<bool>> seen_;
    std::atomic<bool> has_records_ = false;
};

}  // namespace keyline::io
