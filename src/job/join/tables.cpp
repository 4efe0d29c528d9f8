#include "job/flow/live_rows.hpp"
#include "job/join/joining.hpp"
#include "row/key.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

using detail::JoinType;
using row::VectorPtr;

class TableJoin final : public Step, public RowAssembly {
public:
    explicit TableJoin(const StepSite& site)
        : name_(site.name), type_(join_type(site)), own_(site.input), other_(*site.other), added_(site) {
        if (const YamlNode* const within = site.entries.find("within")) {
            within->refuse_name("tables are joined by their present rows, whatever their times",
                                "remove `within`, or make streams of both with `- updates`");
        }
        if (site.entries.find("on") != nullptr) foreign_key_.emplace(site);
        if (foreign_key_ && type_ == JoinType::outer) {
            site.entries.find("type")->refuse(
                "a join with `on` cannot be `outer`, since its rows have this side's keys", "use `left` or `inner`");
        }
        shape_ = joined_shape(site, added_.type(), foreign_key_ ? own_.key_type() : join_key_type(site, type_));
        ttl_ = site.ttl(shape_);
        if (ttl_) shape_.keep_only_time();
        const bool is_fixed = type_ == JoinType::inner && own_.table->is_fixed && other_.table->is_fixed;
        shape_.table = TableShape{.deletes = can_delete(), .is_fixed = is_fixed};
    }

    Needs needs(const Needs& later) const override {
        return table_needs(later).add(foreign_key_ ? foreign_key_->uses() : expr::Uses());
    }
    Needs other_needs(const Needs& later) const override { return table_needs(later); }

    Flow build(const Wiring& wiring) const override {
        const auto apply = [this, later = wiring.later, outlet = Outlet(shape_, wiring.later),
                            own_part = added_.own_needs(wiring.later).part_of(own_.value)](
                               PackedRows& rows, Batch& batch, Produced& out) {
            RowList changed = changed_rows(rows);
            const auto fill = [&](Slot row, Slot absent, ByteRows& own, ByteRows& other) {
                if (outlet.carries(absent)) batch.slots[absent] = absent_in_both(own, other);
                batch.slots[row] =
                    added_.combine(outlet.type(), *unpack(std::move(own), own_.value, own_part), std::move(other));
            };
            take_riders(rows, later, batch);
            fill(value_slot, is_absent_slot, rows.parts[0], rows.parts[1]);
            if (outlet.carries(before_slot)) fill(before_slot, was_absent_slot, rows.parts[2], rows.parts[3]);
            outlet.emit(batch, std::move(changed), out);
        };
        return {add_unpacking(wiring.graph, add_join(wiring), name_ + ".unpack", false, apply)};
    }

    VectorPtr assemble_row(std::string_view state) const override {
        if (state.empty()) return nullptr;
        ByteRows own;
        ByteRows other;
        if (foreign_key_) {
            own.push_back(stored::read_text(state));
            other.push_back(state);
        } else {
            const auto [left, right] = detail::sides_of_key(state);
            own.push_back(left);
            other.push_back(right);
        }
        if (own[0].empty() ? type_ != JoinType::outer || other[0].empty()
                           : type_ == JoinType::inner && other[0].empty())
            return nullptr;
        return added_.combine(shape_.value, *unpack(std::move(own), own_.value, own_.value), std::move(other));
    }

private:
    bool can_delete() const {
        if (ttl_ || own_.table->deletes) return true;
        if (type_ == JoinType::left) return false;
        // A row's new foreign key may have no match.
        return other_.table->deletes || (foreign_key_ && !own_.table->is_fixed);
    }

    detail::NodeId add_join(const Wiring& wiring) const {
        const auto add_side = [&](std::size_t input, const row::Type& from, const row::Type& to) {
            return add_table_rows(wiring.graph, wiring.inputs[input].node, name_, {from, to}, wiring.later);
        };
        std::string stored = fmt::format("rows {} and {}", own_.value.to_string(), other_.value.to_string());
        std::vector<row::Field> sides{{"row", own_.value}};
        if (!foreign_key_) sides.push_back({"other", other_.value});
        const Description shown{Description::Kind::joined_rows, *shape_.key, row::Type::record(std::move(sides))};
        if (!foreign_key_) {
            return detail::add_table_join(wiring.graph,
                                          {packed_step(name_, stored, shown, ttl_), add_side(0, *own_.key, *shape_.key),
                                           add_side(1, *other_.key, *shape_.key), type_});
        }
        stored += fmt::format(" on {} as {}", foreign_key_->definition(), other_.key->to_string());
        return detail::add_foreign_key_join(wiring.graph,
                                            {packed_step(name_, stored, shown, ttl_), add_referring(wiring),
                                             add_side(1, *other_.key, *other_.key), type_},
                                            false);
    }

    detail::NodeId add_referring(const Wiring& wiring) const {
        const auto apply = [this, later = wiring.later](Batch& batch, Produced& out) {
            const VectorPtr keys = foreign_key_->evaluate(batch, out.failures);
            const Array<std::uint8_t> tags = match_tags(*keys);
            auto rows = packed_rows(pack(*batch.slots[value_slot], batch.slots[is_absent_slot]));
            ByteRows& references = rows->parts.emplace_back();
            for (std::size_t row = 0; row < batch.size; ++row) {
                const bool refers = tags[row] == PackedRows::plain && !rows->parts[0][row].empty();
                if (refers) row::write_key(*keys, row, references.bytes());
                references.end_row();
            }
            put_riders(batch, later, *rows);
            emit_packed(std::move(rows), batch.size, out);
        };
        return add_stateless(wiring.graph, wiring.input().node, name_, false, apply);
    }

    static RowList changed_rows(const PackedRows& rows) {
        const std::vector<ByteRows>& parts = rows.parts;
        RowList changed;
        for (std::uint32_t row = 0; row < parts[0].size(); ++row) {
            if (parts[0][row] != parts[2][row] || parts[1][row] != parts[3][row]) changed.push_back(row);
        }
        return changed;
    }

    static VectorPtr absent_in_both(const ByteRows& own, const ByteRows& other) {
        return flags_where(own.size(), [&](std::size_t row) { return own[row].empty() && other[row].empty(); });
    }

    std::string name_;
    JoinType type_;
    Shape own_;
    Shape other_;
    AddedField added_;
    std::optional<ForeignKey> foreign_key_;
    std::optional<detail::TimeToLive> ttl_;
};

}  // namespace

std::unique_ptr<Step> make_table_join(const StepSite& site) { return std::make_unique<TableJoin>(site); }

}  // namespace keyline::job
