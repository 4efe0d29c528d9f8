#include "support/plain_models.hpp"

#include <algorithm>
#include <array>
#include <list>
#include <utility>

namespace keyline::testing {
namespace {

using Kind = Step::Kind;
using Row = std::optional<Number>;
using Pair = std::pair<Row, Row>;

Row row_of(const Record& record) { return Step::deletes(record) ? Row() : record.value; }

class Latest final : public Model {
    void add(const Record& record, bool) override {
        const Row before = std::exchange(rows_[record.key], row_of(record));
        if (before || row_of(record)) loop.emit({record.key, digest({row_of(record), before}), record.time});
    }

    std::map<Number, Row> rows_;
};

class Sessions final : public Model {
    struct Session {
        Time start;
        Time last;
        std::map<std::size_t, Number> values;
    };

    struct Key {
        std::list<Session> open;
        Time closed_until = no_watermark;
    };

    void add(const Record& record, bool) override {
        Key& key = keys_[record.key];
        Session joined{record.time, record.time, {{count_++, record.value}}};
        const auto touches = [&](const Session& one) {
            return one.start - step->size <= record.time && record.time <= one.last + step->size;
        };
        const bool is_new = std::ranges::none_of(key.open, touches);
        if (record.time <= key.closed_until || (is_new && record.time + step->size < loop.watermark())) {
            loop.late();
            if (is_new) return;
        }
        for (Session& one : key.open) {
            if (!touches(one)) continue;
            if (one.values.size() > joined.values.size()) one.values.swap(joined.values);
            joined.values.merge(one.values);
            joined.start = std::min(joined.start, one.start);
            joined.last = std::max(joined.last, one.last);
        }
        key.open.remove_if(touches);
        loop.wake(record.key, joined.last + step->size + 1);
        key.open.push_back(std::move(joined));
    }

    void fire(Number number, Time due) override {
        Key& key = keys_[number];
        const auto closed = std::ranges::find(key.open, due - 1 - step->size, &Session::last);
        if (closed == key.open.end()) {
            if (key.open.empty() && key.closed_until + step->size < due) key = {};
            return;
        }
        Number total = 0;
        for (const auto& [order, value] : closed->values) total = step->merges ? total + value : mix(total, value);
        key.open.erase(closed);
        key.closed_until = due - 1;
        loop.wake(number, due + step->size);
        loop.emit({number, total, due - 2});
    }

    std::map<Number, Key> keys_;
    std::size_t count_ = 0;
};

class Sliding final : public Model {
    void add(const Record& record, bool) override {
        std::multimap<Time, Number>& all = keys_[record.key];
        const bool counts = step->kind == Kind::counting;
        const Time now = counts ? static_cast<Time>(all.size()) + 1 : record.time;
        const Time size = counts ? static_cast<Time>(step->count) : step->size;
        all.emplace(now, record.value);
        if (!counts && record.time < loop.watermark()) return loop.late();
        if (counts && (now < size || (now - size) % step->every != 0)) return;
        Number mixed = 0;
        for (auto one = all.upper_bound(now - size), end = all.upper_bound(now); one != end; ++one)
            mixed = mix(mixed, one->second);
        loop.emit({record.key, mix(mixed, record.value), record.time});
    }

    std::map<Number, std::multimap<Time, Number>> keys_;
};

class Join final : public Model {
    struct Kept {
        Number value;
        bool has_matched;
    };

    void add(const Record& record, bool is_right) override {
        const bool is_bounded = step->count == 0;
        if (is_bounded && record.time + (is_right ? step->size : step->every) < loop.watermark()) return loop.late();
        if (Step::is_null(record.key)) {
            if (step->keeps_unmatched(is_right)) emit(record, {}, is_right);
            return;
        }
        auto& sides = keys_[record.key];
        bool has_matched = false;
        for (auto& [time, other] : sides[is_right ? 0 : 1]) {
            const Time right_after_left = is_right ? record.time - time : time - record.time;
            if (is_bounded && (right_after_left < -step->size || right_after_left > step->every)) continue;
            has_matched = other.has_matched = true;
            emit({record.key, record.value, std::max(time, record.time)}, other.value, is_right);
        }
        sides[is_right ? 1 : 0].emplace(record.time, Kept{record.value, has_matched});
        if (step->keeps_unmatched(is_right)) loop.wake(record.key, record.time + step->size + step->every + 1);
    }

    void fire(Number key, Time due) override {
        for (const bool is_right : {false, true}) {
            for (auto [one, end] = keys_[key][is_right ? 1 : 0].equal_range(due - 1 - step->size - step->every);
                 one != end; ++one) {
                if (!one->second.has_matched && step->keeps_unmatched(is_right))
                    emit({key, one->second.value, one->first}, {}, is_right);
            }
        }
    }

    void emit(const Record& own, Row other, bool is_right) {
        loop.emit({own.key, is_right ? digest({other, own.value}) : digest({own.value, other}), own.time});
    }

    std::map<Number, std::array<std::multimap<Time, Kept>, 2>> keys_;
};

class Lookup final : public Model {
    void add(const Record& record, bool is_right) override {
        const Number key = step->count != 0 ? 0 : record.key;
        if (is_right) {
            rows_[key] = row_of(record);
        } else {
            loop.emit({record.key, digest({record.value, Step::is_null(key) ? Row() : rows_[key]}), record.time});
        }
    }

    std::map<Number, Row> rows_;
};

class AsOf final : public Model {
    struct Version {
        Time time;
        Row row;
    };

    void add(const Record& record, bool is_right) override {
        if (record.time < loop.watermark()) return loop.late();
        if (is_right) return versions_[record.key].push_back({record.time, row_of(record)});
        if (Step::is_null(record.key)) return loop.emit({record.key, digest({record.value, {}}), record.time});
        waiting_[{record.key, record.time}].push_back(record.value);
        loop.wake(record.key, record.time + 1);
    }

    void fire(Number key, Time due) override {
        Version found{no_watermark};
        for (const Version& version : versions_[key]) {
            if (version.time < due && version.time >= found.time) found = version;
        }
        for (const Number value : std::exchange(waiting_[{key, due - 1}], {}))
            loop.emit({key, digest({value, found.row}), due - 1});
    }

    std::map<Number, std::vector<Version>> versions_;
    std::map<std::pair<Number, Time>, std::vector<Number>> waiting_;
};

/// After each change it joins again each key that may be concerned, and emits those whose row differs.
class TableJoin final : public Model {
    void add(const Record& record, bool is_right) override {
        const bool is_outer_null = step->keeps_unmatched(true) && Step::is_null(record.key);
        if (is_outer_null && row_of(record) && (is_right ? left_ : right_)[record.key]) return loop.bad();
        (is_right ? right_ : left_)[record.key] = row_of(record);
        if (!is_right || step->kind == Kind::table_join) return rejoin(record.key, record.time);
        for (const auto& [key, row] : left_) {
            if (row && step->foreign_key(*row) == record.key) rejoin(key, record.time);
        }
    }

    void rejoin(Number key, Time time) {
        const Row left = left_[key];
        const Number other = step->kind == Kind::table_join ? key : step->foreign_key(left.value_or(0));
        const Row right = Step::is_null(other) && left ? Row() : right_[other];
        const bool is_there =
            (left && right) || (left && step->keeps_unmatched(false)) || (right && step->keeps_unmatched(true));
        const Pair after = is_there ? Pair{left, right} : Pair();
        const Pair before = std::exchange(joined_[key], after);
        if (after != before) loop.emit({key, digest({after.first, after.second, before.first, before.second}), time});
    }

    std::map<Number, Row> left_;
    std::map<Number, Row> right_;
    std::map<Number, Pair> joined_;
};

std::unique_ptr<Model> model_of(Kind kind) {
    switch (kind) {
        case Kind::latest: return std::make_unique<Latest>();
        case Kind::session: return std::make_unique<Sessions>();
        case Kind::trailing:
        case Kind::counting: return std::make_unique<Sliding>();
        case Kind::join: return std::make_unique<Join>();
        case Kind::lookup: return std::make_unique<Lookup>();
        case Kind::as_of: return std::make_unique<AsOf>();
        default: return std::make_unique<TableJoin>();
    }
}

}  // namespace

std::unique_ptr<Model> make_model(const Step& step, Model::Surroundings loop) {
    std::unique_ptr<Model> model = model_of(step.kind);
    model->step = &step;
    model->loop = std::move(loop);
    return model;
}

}  // namespace keyline::testing
