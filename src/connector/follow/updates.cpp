#include "connector/follow/updates.hpp"

namespace keyline::connector::follow {

void Updates::add(Update update) {
    const std::lock_guard lock(mutex_);
    ++added_;
    if (update.piece) ++pieces_;
    // While nothing is taken, only the latest entries are kept.
    while (update.entries && !queue_.empty() && !queue_.back().piece && !queue_.back().ends_present) queue_.pop_back();
    queue_.push_back(std::move(update));
    apply_up_to_piece();
}

std::optional<PlacedPiece> Updates::take() {
    const std::lock_guard lock(mutex_);
    if (queue_.empty()) return std::nullopt;
    std::optional<PlacedPiece> piece = std::exchange(queue_.front().piece, {});
    --pieces_;
    apply_up_to_piece();
    return piece;
}

std::vector<Entry> Updates::entries() {
    const std::lock_guard lock(mutex_);
    return entries_;
}

void Updates::apply_up_to_piece() {
    for (; !queue_.empty() && !queue_.front().piece; queue_.pop_front()) {
        Update& update = queue_.front();
        if (update.moved) entries_[update.moved->first].at = std::move(update.moved->second);
        if (update.entries) entries_ = std::move(*update.entries);
        if (update.ends_present) is_present_taken_ = true;
    }
}

}  // namespace keyline::connector::follow
