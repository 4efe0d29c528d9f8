#pragma once

#include "state/hot_table.hpp"

#include <keyline/detail/collection.hpp>

namespace keyline::state {

/// The pages of one operator's collections on one shard. A page belongs to whichever shard has the key whose state
/// leads to it, so its id says only where it was made: in which run, on which shard, and as which there.
class PageTable final : public detail::Pages {
public:
    PageTable(Space& space, TableId id, bool restored);

    Id add(std::string bytes) override;
    std::string& get(const Id& id) override;
    std::string copy(const Id& id) override;
    void erase(const Id& id) override;

private:
    const Keys& key_of(const Id& id);

    TableKind kind_;
    std::shared_ptr<HotTable> table_;
    std::uint64_t first_epoch_;
    std::uint64_t made_ = 0;
    Keys key_;
};

}  // namespace keyline::state
