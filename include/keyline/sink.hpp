#pragma once

#include <keyline/detail/typed/link.hpp>

namespace keyline {

/// Where a stream ends.
class Sink {
public:
    /// Names the sink in messages and checkpoints.
    Sink name(std::string name) const {
        link_.rename(std::move(name));
        return *this;
    }

private:
    friend struct detail::Internals;

    explicit Sink(detail::Link link) : link_(std::move(link)) {}

    detail::Link link_;
};

}  // namespace keyline
