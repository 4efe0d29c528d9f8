#include "dataflow/graph.hpp"
#include "dataflow/packed/holder.hpp"
#include "expr/values/packed.hpp"
#include "job/flow/packing.hpp"
#include "job/verb.hpp"
#include "job/yaml/entries.hpp"
#include "row/column.hpp"
#include "row/key.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

using dataflow::Held;
using row::VectorPtr;

constexpr std::size_t most_ranks = 10'000;

struct Ranking {
    std::size_t limit;
    Formula by;
    bool descends;
    row::Type record;
    /// A record of the field that holds the rank, or of none.
    row::Type added;
};

/// The changes that some of a batch's rows or keys have caused.
struct RankChanges {
    RowList causes;
    Array<std::int64_t> ranks;
    ByteRows before;
    ByteRows after;
};

/// A key's entries are its records, best first. Once all ranks are taken, its `row` is the last entry's key, so that
/// most records are turned away without a search.
class RankedRows final : public detail::Logic {
public:
    RankedRows(const Ranking& ranking, const Shape& table, const Needs& later)
        : ranking_(ranking), key_(table.key_type()), outlet_(table, later) {}

    void bind(detail::Pages& pages) override { pages_ = &pages; }

    void apply(Records& in, std::size_t begin, void* const* states, Produced& out) override {
        const Batch batch(in);
        if (begin == 0) {
            failures_.clear();
            by_ = ranking_.by.evaluate(batch, failures_);
        }
        auto failure = std::ranges::lower_bound(failures_, begin, {}, &Failure::row);
        RankChanges changes;
        std::uint32_t row = begin;
        for (; row < batch.size && changes.causes.size() < 4 * batch_rows; ++row) {
            if (failure != failures_.end() && failure->row == row) {
                out.failures.push_back(*failure++);
            } else {
                add(*batch.slots[value_slot], row, *static_cast<Held*>(states[row]), changes);
            }
        }
        if (row < batch.size) {
            out.resume_at = row;
        } else {
            by_.reset();
        }
        emit(batch, std::move(changes), out);
    }

    void expire(const detail::Groups& groups, Produced& out) override {
        RankChanges changes;
        for (std::uint32_t group = 0; group < groups.keys.size(); ++group) {
            Cursor entry(static_cast<const Held*>(groups.states[group])->entries, *pages_);
            for (std::int64_t rank = 1; !entry.is_done(); entry.advance(), ++rank) {
                changes.causes.push_back(group);
                changes.ranks.push_back(rank);
                changes.before.push_back(entry.value());
                changes.after.end_row();
            }
        }
        Batch keys(groups.keys.size());
        keys.key = row::read_keys(key_.fields().front().type, groups.keys);
        emit(keys, std::move(changes), out);
    }

private:
    using Cursor = detail::Collection::Cursor;

    /// Bytes that sort as the ranks do. Null comes last in either order, and ties go to the earlier record.
    std::string_view place_of(std::uint32_t row, std::int64_t arrival) {
        place_.clear();
        place_.push_back(0);  // The list in which `keyline state` looks.
        add_to_place(*by_, row);
        ordered::write_word(place_, arrival);
        return stored::view(place_);
    }

    /// A key starts with the tag that puts null last, so only the rest is turned round, and that of each field apart.
    void add_to_place(const row::Vector& by, std::uint32_t row) {
        if (by.type().kind() == row::Kind::record && !by.is_null(row)) {
            place_.push_back(ordered::present);
            for (const VectorPtr& field : by.children()) add_to_place(*field, row);
            return;
        }
        const std::size_t after_tag = place_.size() + 1;
        row::write_key(by, row, place_);
        for (std::size_t i = after_tag; ranking_.descends && i < place_.size(); ++i)
            place_[i] = static_cast<char>(~place_[i]);
    }

    void add(const row::Vector& records, std::uint32_t row, Held& held, RankChanges& changes) {
        const std::string_view place = place_of(row, held.count);
        if (held.row.size() != 0 && place > std::string_view(held.row)) return;
        ++held.count;
        packed_.clear();
        expr::packed::write(records, row, packed_);
        held.entries.put(*pages_, place, stored::view(packed_));

        // Each entry from the new one on has taken the rank of the one after it.
        moved_.clear();
        places_.clear();
        for (Cursor entry = Cursor::in_place(held.entries, *pages_, place); !entry.is_done(); entry.advance()) {
            places_.push_back(entry.key());
            moved_.push_back(entry.value());
        }
        const std::size_t ahead = held.entries.size() - moved_.size();
        if (moved_.empty() || ahead >= ranking_.limit) stored::throw_malformed();
        const std::size_t staying = std::min(moved_.size(), ranking_.limit - ahead);
        for (std::size_t i = 0; i < staying; ++i) {
            const std::string_view before = i + 1 < moved_.size() ? moved_[i + 1] : std::string_view();
            if (before == moved_[i]) continue;
            changes.causes.push_back(row);
            changes.ranks.push_back(static_cast<std::int64_t>(ahead + i + 1));
            changes.before.push_back(before);
            changes.after.push_back(moved_[i]);
        }
        if (staying < moved_.size()) held.entries.erase(*pages_, places_[staying]);
        if (held.entries.size() == ranking_.limit) held.row = places_[staying - 1];
    }

    void emit(const Batch& causes, RankChanges changes, Produced& out) const {
        Batch batch(changes.causes.size());
        for (const RecordVariable& variable : record_variables()) {
            if (variable.slot && outlet_.carries(*variable.slot))
                batch.slots[*variable.slot] = row::take(*causes.slots[*variable.slot], changes.causes);
        }
        const VectorPtr ranks = numbers(row::Kind::integer, changes.ranks);
        if (outlet_.carries(is_absent_slot)) batch.slots[is_absent_slot] = absences(changes.after);
        batch.slots[value_slot] = rows_of(std::move(changes.after), ranks);
        if (outlet_.carries(before_slot)) {
            batch.slots[was_absent_slot] = absences(changes.before);
            batch.slots[before_slot] = rows_of(std::move(changes.before), ranks);
        }
        out.values = outlet_.column(batch);
        out.keys =
            row::RowColumn::of(row::make_record(key_, batch.size, {row::take(*causes.key, changes.causes), ranks}));
        out.rows = std::move(changes.causes);
    }

    VectorPtr rows_of(ByteRows packed, const VectorPtr& ranks) const {
        VectorPtr records = unpack(std::move(packed), ranking_.record, ranking_.record);
        if (ranking_.added.fields().empty()) return records;
        return combine(outlet_.type(), *records, *row::make_record(ranking_.added, ranks->size(), {ranks}));
    }

    const Ranking& ranking_;
    row::Type key_;
    Outlet outlet_;
    detail::Pages* pages_ = nullptr;

    // Of the batch in hand, which may take several calls.
    VectorPtr by_;
    Failures failures_;

    Array<char> place_;
    Array<char> packed_;
    ByteRows places_;
    ByteRows moved_;
};

Ranking read_ranking(const StepSite& site) {
    site.need_stream();
    site.need_key();
    const std::size_t limit = count_of(site.argument);
    if (limit > most_ranks)
        site.argument.refuse(fmt::format("`top` keeps at most {} records for each key", most_ranks));
    const YamlNode* const order = site.entries.find("order");
    std::vector<row::Field> added;
    if (site.entries.find("as") != nullptr) added.push_back({site.added_field(), row::Type(row::Kind::integer)});
    return {limit, Formula::of(*site.entries.find("by"), site.input), order == nullptr || order->text == "descending",
            site.input.value, row::Type::record(std::move(added))};
}

class TopRecords final : public Step {
public:
    explicit TopRecords(const StepSite& site)
        : name_(site.name), where_(site.argument), input_(site.input), ranking_(read_ranking(site)), ttl_(site.ttl()) {
        shape_ = site.input;
        if (!ranking_.added.fields().empty()) shape_.value = with_fields(input_.value, ranking_.added.fields());
        shape_.key = row::Type::record({{"key", input_.key_type()}, {"rank", row::Type(row::Kind::integer)}});
        shape_.table = TableShape{.deletes = ttl_.has_value()};
        if (ttl_) shape_.keep_only_time();
    }

    Needs needs(const Needs& later) const override {
        Needs needs{.uses = later.without_value().uses, .ordered = true};
        return needs.add(Needs::whole_value()).add(ranking_.by.uses());
    }

    Flow build(const Wiring& wiring) const override {
        warn_if_interleaved(wiring, input_, where_);
        const row::Type key = input_.key_type();
        std::vector<expr::NamedText> by;
        for (const Formula::Entry& entry : ranking_.by.entries()) by.push_back({{}, entry.node->text});
        const Description shown{Description::Kind::joined_records, key,
                                row::Type::record({{"records", row::Type::list(input_.value)}})};
        detail::KeyedSpec spec{.ttl = ttl_, .read_keys = key_reader(key)};
        spec.step = {
            .name = name_,
            .make = [this, later = wiring.later] { return std::make_unique<RankedRows>(ranking_, shape_, later); },
            .sets_keys = true,
            .expands = true};
        spec.state = {.type = dataflow::held_type(),
                      .definition = fmt::format("the {} {} of {} by {}, ranked by {} {}", ranking_.limit,
                                                ranking_.descends ? "greatest" : "least", input_.value.to_string(),
                                                key.to_string(), ranking_.by.type().to_string(), fingerprint_of(by)),
                      .description = shown.encode()};
        const detail::NodeId keyed = with_keys(wiring.graph, wiring.input().node, input_, name_);
        const detail::NodeId node = detail::add_keyed(wiring.graph, keyed, std::move(spec));
        wiring.graph.nodes[node].delays = false;  // Each change has the variables of the record that caused it.
        return {node};
    }

private:
    std::string name_;
    const YamlNode& where_;
    Shape input_;
    Ranking ranking_;
    std::optional<detail::TimeToLive> ttl_;
};

constexpr Option ranking_options[] = {
    {"by", Holds::expression_or_expressions, "what records are ranked by", required},
    choice("order", "`descending`, where the greatest comes first, or `ascending`", "descending ascending"),
    {"as", Holds::text, "the field that holds the rank, from 1"},
    ttl_option,
    id_option,
};

}  // namespace

extern constexpr Verb top_verb{
    .argument = {"top", Holds::text, "how many of each key's best records to keep, as a table"},
    .options = ranking_options,
    .make = make_step<TopRecords>,
    .lesson =
        {
            .summary = "keeps each key's best records, as a table with a row for each rank",
            .details = "The table's key is `{key, rank}`. Ties go to the earlier record, and a null comes last.",
            .source = bids::by_lot,
            .steps = "- top: 2\n  by: price\n  as: place\n- final",
            .given = bids::three,
            .written = R"({"lot":"clock","price":3,"place":1}
{"lot":"vase","price":12,"place":1}
{"lot":"vase","price":10,"place":2})",
        },
};

}  // namespace keyline::job
