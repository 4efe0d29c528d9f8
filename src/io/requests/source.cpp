#include "io/requests/source.hpp"

#include "io/requests/call_queue.hpp"
#include "io/requests/port.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <random>

namespace keyline::io::requests {
namespace {

/// Far more than are used between two checkpoints.
constexpr RequestId reserved_requests = RequestId{1} << 36;
/// Less than a server gives its clients when it stops.
constexpr std::chrono::milliseconds time_to_finish(1500);

std::uint64_t new_log_identity() {
    std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>()(device);
}

std::string log_folder_name(std::string_view source) {
    std::string name = "log-";
    for (const char c : source) name += c == '/' || c == '%' ? fmt::format("%{:02X}", c) : std::string(1, c);
    return name;
}

}  // namespace

std::string Saved::encode() const {
    Array<char> out;
    for (const std::uint64_t number : {identity, place.entry, place.pieces, offset, reserved})
        stored::write_count(out, number);
    return std::string(stored::view(out));
}

Saved Saved::decode(std::string_view bytes) {
    const auto next = [&] { return stored::read_count(bytes); };
    return {next(), {next(), next()}, next(), next()};
}

Source::Source(std::shared_ptr<const Spec> spec, const dataflow::SourceSetup& setup)
    : spec_(std::move(spec)),
      name_(setup.name),
      platform_(setup.platform),
      shards_(setup.shards),
      arrived_here_(setup.arrived_here),
      most_waiting_bytes_(std::max<std::size_t>(16 * setup.chunk_bytes, 1 << 20)),
      tracker_(spec_->node, desks_),
      taken_(setup.saved ? Saved::decode(*setup.saved) : Saved{.identity = new_log_identity()}),
      busy_desks_(shards_.size()) {
    next_offset_ = taken_.offset;
    for (unsigned shard = 0; shard < shards_.size(); ++shard)
        desks_.emplace_back(shards_[shard], shards_.size(), spec_->rules);
    if (spec_->formats) unpacker_.emplace(spec_->source, *spec_->formats, shards_.size());
    if (spec_->route && !setup.state_folder.empty()) open_log(setup.state_folder);
    join(setup.earlier);
    if (spec_->calls) spec_->calls->attach(shards_[0], name_);
}

Source::~Source() {
    // What the end of input set off may have come after its desk's last turn.
    if (is_ending_) desks_.front().work(synced());
    if (spec_->calls) spec_->calls->detach();
}

void Source::open_log(const std::string& state_folder) {
    try {
        log_.emplace(platform_.files(), state_folder + "/" + log_folder_name(name_), taken_.identity,
                     taken_.place.entry);
    } catch (const Error& error) {
        dataflow::refuse_to_resume(state_folder, name_, error.what(), "restore the state folder from a backup");
    }
    is_replaying_ = true;
}

void Source::join(const std::vector<dataflow::Source*>& earlier) {
    const std::optional<Route>& route = spec_->route;
    for (const dataflow::Source* any : earlier) {
        const auto* const other = dynamic_cast<const Source*>(any);
        if (other == nullptr) continue;
        numbers_ = other->numbers_;
        if (route && other->port_ && other->spec().route->listener == route->listener) port_ = other->port_;
    }
    if (!numbers_) numbers_ = std::make_shared<std::atomic<RequestId>>(nobody);
    // The clock keeps numbers apart from those of a run that has left no state.
    const auto clock = static_cast<RequestId>(std::max<Micros>(platform_.wall_clock(), 1));
    *numbers_ = round_up(std::max({numbers_->load(), taken_.reserved, clock}), shards_.size());

    if (!route || platform_.is_simulated()) return;
    serves_port_ = !port_;
    if (serves_port_) port_ = std::make_shared<Port>(*route, shards_);
    port_->add(*this);
}

runtime::Task<> Source::pump(runtime::Shard& shard, const std::function<void()>& arrived) {
    arrived_ = &arrived;
    shard.spawn(tend_desk(shard));
    if (shard.index() == 0 && log_) shard.spawn(replay(shard));
    if (shard.index() == 0 && spec_->calls) shard.spawn(take_calls(shard));
    return serves_port_ ? port_->serve(shard) : dataflow::Source::pump(shard, arrived);
}

runtime::Task<> Source::tend_desk(runtime::Shard& shard) {
    Desk& desk = desks_[shard.index()];
    bool has_stopped = false;
    const auto has_work = [&] { return desk.has_work(synced()) || has_stopped != is_stopping_ || has_failed_sync_; };
    while (!has_stopped || !desk.is_empty()) {
        const std::optional<runtime::Duration> deadline = desk.deadline();
        co_await shard.until(has_work, deadline);
        if (has_failed_sync_) log_->flush();  // It throws again.
        if (is_stopping_ && !std::exchange(has_stopped, true)) desk.stop(platform_.steady_clock() + time_to_finish);
        desk.work(synced());
    }
    --busy_desks_;
    shards_[0].notify();
}

runtime::Task<> Source::replay(runtime::Shard& shard) {
    std::optional<ByteRows> entries;
    const std::function<void()> mend = [this] { log_->mend(); };
    const std::function<void()> read = [&] { entries = log_->replay(); };
    const auto has_space = [this] { return queued_bytes_ < most_waiting_bytes_; };
    const auto is_taken = [this] { return queued_bytes_ == 0; };
    LogPlace place = taken_.place;
    co_await shard.offload(mend);
    while (place.entry < log_->end()) {
        co_await shard.offload(read);
        for (std::size_t entry = 0; entry < entries->size(); ++entry, place = {place.entry + 1}) {
            co_await shard.yield_until(has_space);
            replay_entry((*entries)[entry], place);
        }
    }
    co_await shard.until(is_taken);
    is_replaying_ = false;
    (*arrived_)();
}

void Source::replay_entry(std::string_view entry, LogPlace place) {
    const auto parcel = std::make_shared<Parcel>(Parcel::from_entry(entry));
    Unpacker::Checked checked = unpacker_->check(0, parcel);
    checked.pieces.resize(std::max<std::size_t>(checked.pieces.size(), place.pieces + 1));
    {
        const std::lock_guard lock(mutex_);
        enqueue(parcel, std::move(checked.pieces), place, nullptr);
        for (auto& [request, refusal] : checked.refusals) queue_.back()->unreadable.push_back(std::move(refusal));
    }
    (*arrived_)();
}

runtime::Task<> Source::take_calls(runtime::Shard& shard) {
    const auto can_take = [this] { return !is_stopping_ && !spec_->calls->is_empty() && has_room(); };
    while (true) {
        co_await shard.yield_until(can_take);
        std::optional<TakenCalls> calls = spec_->calls->take();
        if (!calls) continue;
        const std::size_t size = calls->records.size;
        const auto group = std::make_shared<Group>(std::move(calls->callers), size);
        for (Group::Request& request : group->requests) request.records = 1;
        std::vector<Piece> pieces(1);
        pieces.front().records = size;
        pieces.front().unpacked = Unpacked{std::move(calls->records), dataflow::row_range(0, size)};
        enter(shard, std::make_shared<Parcel>(), std::move(pieces), group);
    }
}

bool Source::has_room() const {
    return !is_replaying_ && queued_bytes_ < most_waiting_bytes_ &&
           (!log_ || log_->unsynced_bytes() < most_waiting_bytes_);
}

bool Source::has_taken(std::uint64_t chunks) {
    if (chunks_taken_ < chunks && !is_take_awaited_) is_take_awaited_ = true;
    return chunks_taken_ >= chunks;
}

void Source::admit(runtime::Shard& shard, const std::shared_ptr<Parcel>& parcel, std::unique_ptr<Callers> callers) {
    Unpacker::Checked checked = unpacker_->check(shard.index(), parcel);
    const auto group = std::make_shared<Group>(std::move(callers), parcel->size());
    for (std::size_t request = 0; request < parcel->size(); ++request) {
        group->requests[request].records = checked.records[request];
        if (checked.records[request] == 0 && spec_->rules.reply_sinks != 0)
            checked.refusals.try_emplace(request, Refusal{"the body has no record"});
    }
    for (const auto& [request, refusal] : checked.refusals) {
        group->requests[request].is_answered = true;
        group->callers->tell(request, {Verdict::Kind::failed, refusal.reason});
        ++refused_;
    }
    if (checked.refusals.size() != parcel->size()) enter(shard, parcel, std::move(checked.pieces), group);
}

void Source::enter(runtime::Shard& shard, const std::shared_ptr<Parcel>& parcel, std::vector<Piece> pieces,
                   const std::shared_ptr<Group>& group) {
    const bool is_logged = log_ && spec_->source.is_durable && parcel->size() != 0 && !pieces.empty();
    const bool is_small = pieces.size() <= 1;
    group->unsettled_chunks = pieces.size();
    group->is_settled = pieces.empty();
    parcel->stride = shards_.size();
    {
        const std::lock_guard lock(mutex_);
        group->first = numbers_->fetch_add(group->requests.size() * parcel->stride) + shard.index();
        parcel->first_request = group->first;
        parcel->arrival = platform_.wall_clock();
        parcel->first_offset = next_offset_;
        const auto place = is_logged ? std::optional(LogPlace{parcel->append_to(*log_)}) : std::nullopt;
        group->needs_synced = log_end();
        enqueue(parcel, std::move(pieces), place, group);
    }
    desks_[shard.index()].open(group);
    if (is_logged) start_sync();
    is_small ? arrived_here_() : (*arrived_)();
}

/// Leaves out the pieces before `place`. The lock is held.
void Source::enqueue(const std::shared_ptr<Parcel>& parcel, std::vector<Piece> pieces, std::optional<LogPlace> place,
                     const std::shared_ptr<Group>& group) {
    next_offset_ = parcel->first_offset;
    for (std::size_t number = 0; number < pieces.size(); ++number) {
        const std::uint64_t first_offset = std::exchange(next_offset_, next_offset_ + pieces[number].records);
        if (place && number < place->pieces) continue;
        auto chunk =
            std::make_shared<Chunk>(*spec_, unpacker_ ? &*unpacker_ : nullptr, parcel, std::move(pieces[number]));
        chunk->first_offset = first_offset;
        chunk->next_offset = next_offset_;
        if (place)
            chunk->next_place =
                number + 1 == pieces.size() ? LogPlace{place->entry + 1} : LogPlace{place->entry, number + 1};
        chunk->group = group;
        queued_bytes_ += chunk->bytes() + 1;
        queue_.push_back(std::move(chunk));
        ++chunks_queued_;
    }
}

/// One thread syncs for as long as more has come meanwhile.
void Source::start_sync() {
    if (is_syncing_.exchange(true)) return;
    const auto work = [this] {
        try {
            do {
                log_->flush();
                shards_.notify_all();
                is_syncing_ = false;
            } while (log_->synced() != log_->end() && !is_syncing_.exchange(true));
        } catch (...) {
            has_failed_sync_ = true;
            shards_.notify_all();
        }
    };
    platform_.offload(work, runtime::Work::light);
}

void Source::post(const std::shared_ptr<const Replies>& replies) {
    std::bitset<most_shards> is_told;
    for (const RequestId request : replies->requests) {
        const std::size_t shard = request % desks_.size();
        if (request == nobody || is_told[shard]) continue;
        is_told[shard] = true;
        desks_[shard].post(replies);
    }
}

std::shared_ptr<dataflow::Chunk> Source::take() {
    if (queued_bytes_ == 0) return nullptr;
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Chunk> chunk = std::move(queue_.front());
    queue_.pop_front();
    taken_.offset = chunk->next_offset;
    taken_.place = chunk->next_place.value_or(taken_.place);
    ++chunks_taken_;
    const bool was_full = queued_bytes_.fetch_sub(chunk->bytes() + 1) >= most_waiting_bytes_;
    if (is_take_awaited_.exchange(false) || was_full || is_replaying_) shards_.notify_all();
    return chunk;
}

bool Source::has_ended() { return is_ending_ && !is_behind() && (!spec_->calls || spec_->calls->is_empty()); }

void Source::end_requests() {
    is_ending_ = true;
    if (spec_->calls) spec_->calls->close();
    if (arrived_ != nullptr) (*arrived_)();
}

void Source::wind_down() {
    if (is_ending_) return;
    is_stopping_ = true;
    if (spec_->calls) spec_->calls->close();
    if (port_) port_->server().wind_down();
    shards_.notify_all();
}

bool Source::is_drained() { return is_ending_ || (busy_desks_ == 0 && (!port_ || port_->server().is_drained())); }

std::string Source::save() {
    const std::lock_guard lock(mutex_);
    taken_.reserved = *numbers_ + reserved_requests;
    saved_entry_ = taken_.place.entry;
    return taken_.encode();
}

void Source::sync() {
    if (!log_) return;
    log_->flush();
    shards_.notify_all();
}

void Source::acknowledge(bool is_last) {
    if (log_ && !is_replaying_) log_->release(saved_entry_, is_last);
}

void Source::report(Summary& summary) const {
    if (unpacker_) unpacker_->report(summary);
    if (const std::uint64_t refused = refused_; refused != 0) {
        summary.warnings.push_back(
            fmt::format("source \"{}\" refused {} request{} with a bad body", name_, refused, refused == 1 ? "" : "s"));
    }
    if (port_ && !log_ && spec_->source.is_durable) {
        summary.warnings.push_back(
            fmt::format("source \"{}\" keeps no request on disk, since the job has no `state_dir`", name_));
    }
}

void Source::measure(SourceMetrics& metrics) const {
    if (port_) {
        metrics.address = port_->server().address().text();
        metrics.connections = port_->server().connections();
    }
    if (log_ && spec_->source.is_durable) metrics.syncs = log_->syncs();
}

}  // namespace keyline::io::requests
