#pragma once

#include "state/hot_table.hpp"

#include <keyline/detail/collection.hpp>

#include <vector>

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
    /// A page that was used a short while ago, and its capacity when it was last measured.
    struct Recent {
        Id id{};
        std::size_t capacity = 0;
        HotTable::Shortcut shortcut;
    };

    const Keys& key_of(const Id& id);

    TableKind kind_;
    std::shared_ptr<HotTable> table_;
    std::uint64_t first_epoch_;
    std::uint64_t made_ = 0;
    Keys key_;
    /// By the low byte of a page's number. It is empty until a page is asked for.
    std::vector<Recent> recent_;
};

}  // namespace keyline::state
