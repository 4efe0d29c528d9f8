#pragma once

#include <utility>

namespace keyline::detail {

/// The one friend of the public classes. Through it, keyline makes their objects and reaches what is in them.
struct Internals {
    template <class T, class... Arguments>
    static T make(Arguments&&... arguments) {
        return T(std::forward<Arguments>(arguments)...);
    }

    static const auto& link(const auto& stream) { return stream.link_; }
    static const auto& parts(const auto& table) { return table.parts_; }
    static const auto& plan(const auto& job) { return job.plan_; }
    static auto& paged(auto& collection) { return collection.paged_; }
};

}  // namespace keyline::detail
