#include "state/page_table.hpp"

#include "base/page.hpp"
#include "base/thrown.hpp"
#include "state/keeper.hpp"

#include <cstring>
#include <utility>

namespace keyline::state {
namespace {

class PageType final : public StateType {
public:
    PageType() : StateType(sizeof(std::string), alignof(std::string), false) {}

    void init(void* place) const override { new (place) std::string; }
    void relocate(void* from, void* to) const override {
        new (to) std::string(std::move(*static_cast<std::string*>(from)));
        destroy(from);
    }
    void destroy(void* state) const override { std::destroy_at(static_cast<std::string*>(state)); }
    std::size_t heap_bytes(const void* state) const override {
        const auto& bytes = *static_cast<const std::string*>(state);
        // Pages come and go in many sizes, which leaves the allocator with more holes than other states do.
        return bytes.empty() ? 0 : bytes.capacity() * 7 / 4;
    }
    void encode(const void* state, Array<char>& out) const override {
        out.append(*static_cast<const std::string*>(state));
    }
    void decode(std::string_view bytes, void* state) const override {
        page::check(bytes);
        static_cast<std::string*>(state)->assign(bytes);
    }
};

template <class Action>
decltype(auto) stopping_on_error(Action action) {
    try {
        return action();
    } catch (const Error& error) {
        throw StoreFailure{error.what()};
    }
}

constexpr const char* missing_page = "the stored state is damaged: a page of a collection is missing";

}  // namespace

PageTable::PageTable(Space& space, TableId id, bool restored)
    : kind_{.space = space, .layout = {std::make_shared<PageType>(), false}, .id = id, .has_any_group = true},
      table_(std::make_shared<HotTable>(kind_, std::nullopt, restored)),
      first_epoch_(space.keeper().storage().last_cut()) {}

const Keys& PageTable::key_of(const Id& id) {
    key_.bytes().clear();
    key_.add({id.data(), id.size()});
    return key_;
}

PageTable::Id PageTable::add(std::string bytes) {
    constexpr std::size_t number_bytes = 6;
    Id id;
    ++made_;
    std::memcpy(id.data(), &made_, number_bytes);
    id[number_bytes] = static_cast<char>(kind_.space.keeper().shard().index());
    std::memcpy(id.data() + number_bytes + 1, &first_epoch_, number_bytes);

    void* state = nullptr;
    table_->resolve(key_of(id), 0, &state);
    static_cast<std::string*>(state)->swap(bytes);
    table_->measure({&state, 1});
    return id;
}

std::string& PageTable::get(const Id& id) {
    if (recent_.empty()) recent_.resize(256);
    Recent& recent = recent_[static_cast<std::uint8_t>(id.front())];
    const bool is_recent = std::memcmp(recent.id.data(), id.data(), id.size()) == 0;
    void* state = is_recent ? table_->follow(recent.shortcut) : nullptr;
    if (state == nullptr) {
        const Keys& key = key_of(id);
        if (table_->is_backed()) stopping_on_error([&] { table_->load_now(key); });
        table_->resolve(key, 0, &state);
        recent = {.id = id, .shortcut = table_->shortcut_to(key)};
    }
    auto& bytes = *static_cast<std::string*>(state);
    if (std::exchange(recent.capacity, bytes.capacity()) != bytes.capacity()) table_->measure({&state, 1});
    if (bytes.empty()) throw StoreFailure{missing_page};
    return bytes;
}

std::string PageTable::copy(const Id& id) {
    return stopping_on_error([&] {
        std::optional<std::string> bytes = table_->peek_now(key_of(id));
        if (!bytes) throw Error(missing_page);
        page::check(*bytes);
        return std::move(*bytes);
    });
}

void PageTable::erase(const Id& id) { table_->erase(key_of(id)); }

}  // namespace keyline::state
