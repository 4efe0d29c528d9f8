#include "io/requests/desk.hpp"

#include <algorithm>

namespace keyline::io::requests {
namespace {

auto place_of_reply(const Replies& replies, std::uint32_t row) {
    return std::pair(replies.positions[row], replies.rank);
}

}  // namespace

std::string_view Verdict::text() const {
    switch (kind) {
        case Kind::dropped: return "the service dropped the request";
        case Kind::timed_out: return "no response came in time, so the outcome is unknown";
        case Kind::stopped: return "the job stopped before a response came, so the outcome is unknown";
        default: return reason;
    }
}

template <class Item>
void Desk::post_to(std::vector<Item>& box, Item item) {
    {
        const std::lock_guard lock(mutex_);
        box.push_back(std::move(item));
        has_mail_ = true;
    }
    shard_.notify();
}

void Desk::post(std::shared_ptr<const Replies> replies) { post_to(mail_.replies, std::move(replies)); }

void Desk::post(Release release) { post_to(mail_.releases, std::move(release)); }

void Desk::post_settled(std::shared_ptr<Group> group) {
    if (!group->is_closed.load(std::memory_order_relaxed)) post_to(mail_.settled, std::move(group));
}

void Desk::open(std::shared_ptr<Group> group) {
    group->due = shard_.platform().steady_clock() + rules_.timeout;
    group->opened_at = shard_.platform().task_clock();
    if (group->is_settled) touch(group);
    // The first to be open sets a deadline that the shard does not wait for yet.
    has_new_work_ |= open_.empty() && rules_.reply_sinks != 0;
    const RequestId first = group->first;
    open_.emplace_hint(open_.end(), first, std::move(group));
}

bool Desk::has_work(std::uint64_t synced) const {
    return has_mail_.load(std::memory_order_relaxed) || has_new_work_ ||
           (!touched_.empty() && synced != seen_synced_) || (!open_.empty() && has_waited_out(*open_.begin()->second));
}

/// A simulator that is told to let time pass moves the clock of tasks, and not the steady one.
bool Desk::has_waited_out(const Group& group) const {
    return rules_.reply_sinks != 0 && group.is_settled && !group.is_touched &&
           shard_.platform().task_clock() - group.opened_at >= rules_.timeout;
}

std::optional<runtime::Duration> Desk::deadline() const {
    if (open_.empty()) return std::nullopt;
    if (rules_.reply_sinks == 0) return stops_by_;
    return std::min(open_.begin()->second->due, stops_by_.value_or(runtime::Duration::max()));
}

void Desk::work(std::uint64_t synced) {
    if (has_mail_.load(std::memory_order_relaxed)) {
        const std::lock_guard lock(mutex_);
        std::swap(taken_, mail_);
        has_mail_ = false;
    }
    for (const auto& replies : taken_.replies) take(replies);
    for (Release& release : taken_.releases) take(release);
    for (const auto& group : taken_.settled) {
        group->is_settled = true;
        touch(group);
    }
    taken_.replies.clear();
    taken_.releases.clear();
    taken_.settled.clear();

    std::erase_if(touched_, [&](const std::shared_ptr<Group>& group) {
        if (group->needs_synced > synced) return false;
        group->is_touched = false;
        if (!group->is_closed) advance(*group);
        return true;
    });
    seen_synced_ = synced;
    has_new_work_ = false;

    while (const std::optional<runtime::Duration> due = deadline()) {
        const std::shared_ptr<Group> oldest = open_.begin()->second;
        if (shard_.platform().steady_clock() < *due && !has_waited_out(*oldest)) break;
        give_up(*oldest, stops_by_ ? Verdict::Kind::stopped : Verdict::Kind::timed_out);
    }
}

const std::shared_ptr<Group>* Desk::group_of(RequestId request) const {
    const auto after = open_.upper_bound(request);
    if (after == open_.begin()) return nullptr;
    const std::shared_ptr<Group>& group = std::prev(after)->second;
    return number_in(*group, request) < group->requests.size() ? &group : nullptr;
}

void Desk::take(Release& release) {
    const std::shared_ptr<Group>* const group = group_of(release.request);
    if (group == nullptr) return;
    const std::size_t number = number_in(**group, release.request);
    (*group)->requests[number].held += release.held;
    if (!release.failure.empty()) (*group)->later_failures.try_emplace(number, std::move(release.failure));
    touch(*group);
}

void Desk::take(const std::shared_ptr<const Replies>& replies) {
    for (std::uint32_t row = 0; row < replies->requests.size(); ++row) {
        const RequestId id = replies->requests[row];
        const std::shared_ptr<Group>* const group = id % shards_ == shard_.index() ? group_of(id) : nullptr;
        if (group == nullptr) continue;
        Group& found = **group;
        Group::Request& request = found.requests[number_in(found, id)];
        if (request.is_answered) continue;
        if (request.replies && place_of_reply(*request.replies, request.row) <= place_of_reply(*replies, row)) continue;
        request.replies = replies.get();
        request.row = row;
        if (found.kept.empty() || found.kept.back() != replies) found.kept.push_back(replies);
        found.needs_synced = std::max(found.needs_synced, replies->needs_synced);
        touch(*group);
    }
}

void Desk::touch(const std::shared_ptr<Group>& group) {
    if (!std::exchange(group->is_touched, true)) touched_.push_back(group);
    has_new_work_ = true;
}

void Desk::advance(Group& group) {
    bool is_whole = true;
    bool keeps_replies = false;
    for (std::size_t number = 0; number < group.requests.size(); ++number) {
        Group::Request& request = group.requests[number];
        if (request.is_answered) continue;
        if (request.replies != nullptr) {
            const bool is_first = rules_.reply_sinks == 1 && (request.records == 1 || request.replies->is_ordered);
            request.is_answered = is_first || group.is_settled;
            if (request.is_answered) group.callers->reply(number, *request.replies, request.row);
            keeps_replies |= !request.is_answered;
        } else if (const std::optional<Verdict> verdict = verdict_on(group, number)) {
            request.is_answered = true;
            group.callers->tell(number, *verdict);
        }
        is_whole &= request.is_answered;
    }
    if (!keeps_replies) group.kept.clear();
    if (is_whole) close(group);
}

std::optional<Verdict> Desk::verdict_on(const Group& group, std::size_t number) const {
    using enum Verdict::Kind;
    if (!group.is_settled) return std::nullopt;
    const Group::Request& request = group.requests[number];
    const std::string_view reason = request.rejected != 0 ? std::string_view(group.failures.at(number)) : "";
    if (request.rejected != 0 && request.rejected >= request.records) return Verdict{failed, reason};
    // A client that was told of a failure would send the good records again.
    if (rules_.reply_sinks == 0) return Verdict{accepted, reason, request.records, request.rejected};
    if (request.held > 0) return stops_by_ ? std::optional(Verdict{stopped}) : std::nullopt;
    if (group.later_failures.contains(number)) return Verdict{failed, group.later_failures.at(number)};
    return Verdict{request.rejected != 0 ? failed : dropped, reason};
}

void Desk::give_up(Group& group, Verdict::Kind why) {
    for (std::size_t number = 0; number < group.requests.size(); ++number) {
        if (!std::exchange(group.requests[number].is_answered, true)) group.callers->tell(number, {why});
    }
    close(group);
}

void Desk::close(Group& group) {
    group.callers.reset();
    group.kept.clear();
    group.is_closed.store(true, std::memory_order_relaxed);
    open_.erase(group.first);
}

void Desk::stop(runtime::Duration by) {
    stops_by_ = by;
    for (const auto& [first, group] : open_) touch(group);
}

}  // namespace keyline::io::requests
