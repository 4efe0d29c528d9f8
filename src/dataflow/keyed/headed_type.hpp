#pragma once

#include "base/names.hpp"

#include <algorithm>
#include <memory>

namespace keyline::dataflow {

/// A front end's state with a header of the core before it. A header may be moved by copying it, and has `destroy` and
/// `heap_bytes`.
template <class Header>
class HeadedType : public StateType {
public:
    explicit HeadedType(const std::shared_ptr<const StateType>& inner)
        : StateType(offset_of(*inner) + inner->size, std::max(inner->alignment, alignof(Header)), false),
          inner_(inner),
          offset_(offset_of(*inner)) {}

    const StateType& inner() const { return *inner_; }
    static Header& header(const void* both) { return *static_cast<Header*>(const_cast<void*>(both)); }
    void* state(const void* both) const { return static_cast<char*>(const_cast<void*>(both)) + offset_; }

    void init(void* place) const final { inner_->init(state(new (place) Header)); }

    void relocate(void* from, void* to) const final {
        new (to) Header(header(from));
        inner_->relocate(state(from), state(to));
    }

    void destroy(void* both) const final {
        header(both).destroy();
        inner_->destroy(state(both));
    }

    std::size_t heap_bytes(const void* both) const final {
        return header(both).heap_bytes() + inner_->heap_bytes(state(both));
    }

private:
    static std::size_t offset_of(const StateType& inner) { return round_up(sizeof(Header), inner.alignment); }

    std::shared_ptr<const StateType> inner_;
    std::size_t offset_;
};

}  // namespace keyline::dataflow
