#include "support/plain_loop.hpp"

#include "support/plain_models.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <list>
#include <optional>
#include <set>
#include <stdexcept>

namespace keyline::testing {
namespace {

using Kind = Step::Kind;

class Loop {
public:
    explicit Loop(const Program& program) {
        find_lags(program.steps, 0);
        const Push first = chain(program.steps, [](const Record&) {});
        for (const Record& record : program.input) {
            seen_ = watermark_;
            first(record);
            if (program.max_delay >= 0) watermark_ = std::max(watermark_, record.time - program.max_delay);
            pass_time(watermark_);
        }
        pass_time(never);
        for (const auto& [name, lines] : sorted_) {
            std::string& text = outputs[name];
            for (const auto& [time, line] : lines) text += line;
        }
        outputs["rejects"];
        for (const auto& [what, count] : refused_) outputs["rejects"] += what + " " + std::to_string(count) + "\n";
    }

    Outputs outputs;

private:
    struct KeyState {
        Number value = 0;
        std::set<Number> values;
        Time last = no_watermark;
        std::set<Time> timers;
    };
    struct Stateful {
        const Step& step;
        Push next;
        std::map<Number, KeyState> keys;
        std::map<std::pair<Time, Number>, Number> windows;
        std::unique_ptr<Model> model;
    };

    /// Gives how far the watermark is held back after these steps.
    Time find_lags(const std::vector<Step>& steps, Time lag) {
        for (const Step& step : steps) {
            std::vector<Time> ends{lag};
            for (const auto& branch : step.branches) ends.push_back(find_lags(branch, lag));
            lag = lags_[step.number] = step.kind == Kind::lookup ? ends.back() : std::ranges::max(ends);
            if (step.kind == Kind::session) lag += 1;
            if (step.kind == Kind::join && step.count == 0)
                lag += step.rarity == 0 ? std::max(step.size, step.every) : step.size + step.every;
        }
        return lag;
    }

    /// A watermark of the source, as a step sees it.
    Time at(const Step& step, Time watermark) const {
        return watermark == no_watermark || watermark == never ? watermark : watermark - lags_.at(step.number);
    }

    void schedule(const Step& step, Number key, Time due) {
        agenda_.insert({due == never ? due : due + lags_.at(step.number), step.number, key});
    }

    Push link_model(const Step& step, const Push& next) {
        Stateful& state = stateful_.emplace(step.number, Stateful{step}).first->second;
        state.model = make_model(step, {.emit = next,
                                        .watermark = [this, &step] { return at(step, seen_); },
                                        .wake = [this, &step](Number key, Time due) { schedule(step, key, due); },
                                        .late = [this, &step] { ++refused_["late " + std::to_string(step.number)]; },
                                        .bad = [this, &step] { ++refused_["bad " + std::to_string(step.number)]; }});
        const auto side = [&model = *state.model](bool is_right) {
            return [&model, is_right](const Record& record) { model.add(record, is_right); };
        };
        if (step.branches.empty()) return side(false);
        const Push right = chain(step.branches[0], side(true));
        const Push left = chain(step.branches[1], side(false));
        const bool is_right_first = step.kind == Kind::lookup || step.kind == Kind::as_of;
        return [=](const Record& record) {
            (is_right_first ? right : left)(record);
            (is_right_first ? left : right)(record);
        };
    }

    Push chain(const std::vector<Step>& steps, Push next) {
        for (auto step = steps.rbegin(); step != steps.rend(); ++step) next = link(*step, next);
        return next;
    }

    Push link(const Step& step, const Push& next) {
        if (step.kind == Kind::gather || step.kind == Kind::by_clock) return next;
        if (step.kind == Kind::sorted_sink) {
            return [this, &lines = sorted_[sink_name(step)], next](const Record& record) {
                lines.emplace(std::max(record.time, seen_), line_of({0, digest({record.value}), record.time}));
                next(record);
            };
        }
        if (step.kind > Kind::sink) return link_model(step, next);
        if (step.kind == Kind::sink) {
            return [&text = outputs[sink_name(step)], next](const Record& record) {
                text += line_of(record);
                next(record);
            };
        }
        if (step.kind == Kind::fork) {
            std::vector<Push> branches;
            branches.reserve(step.branches.size());
            for (const auto& branch : step.branches) branches.push_back(chain(branch, next));
            return [branches](const Record& record) {
                for (const Push& branch : branches) branch(record);
            };
        }
        if (step.kind == Kind::running || step.kind == Kind::timers || step.kind == Kind::window) {
            Stateful& state = stateful_.emplace(step.number, Stateful{step, next}).first->second;
            return [this, &state](const Record& record) {
                state.step.kind == Kind::window ? add_to_windows(state, record) : add_to_key(state, record);
            };
        }
        return [this, &step, next](const Record& record) {
            std::vector<Record> made;
            try {
                made = step.apply(record);
            } catch (const std::runtime_error&) {
                ++refused_["bad " + std::to_string(step.number)];
            }
            for (const Record& one : made) next(one);
        };
    }

    void add_to_windows(Stateful& state, const Record& record) {
        const Step& step = state.step;
        const auto add = [&](Time end) {
            Number& value = state.windows[{end, record.key}];
            value = step.merges ? value + record.value : mix(value, record.value);
            schedule(step, record.key, end);
        };
        if (step.size == 0) return add(never);
        bool is_late = false;
        for (Time start = record.time - step.size + 1; start <= record.time; ++start) {
            if (start % step.every != 0) continue;
            if (start + step.size <= at(step, seen_)) {
                is_late = true;
            } else {
                add(start + step.size);
            }
        }
        if (is_late) ++refused_["late " + std::to_string(step.number)];
    }

    void add_to_key(Stateful& state, const Record& record) {
        const Step& step = state.step;
        expire(state, record.key, at(step, std::min(seen_, watermark_)), record.time);
        KeyState& key = state.keys[record.key];
        key.last = std::max(key.last, record.time);
        if (step.size != 0) wake(step, record.key, key.last + step.size, at(step, seen_));
        if (step.kind == Kind::running)
            return state.next({record.key, key.value = mix(key.value, record.value), record.time});
        key.values.insert(record.value);
        if (step.cancels(record)) {
            key.timers.erase(step.timer_for(record));
        } else {
            key.timers.insert(step.timer_for(record));
            wake(step, record.key, step.timer_for(record), at(step, seen_));
        }
    }

    void wake(const Step& step, Number key, Time due, Time watermark) {
        schedule(step, key, std::max(due, watermark + 1));
    }

    void expire(Stateful& state, Number key, Time watermark, Time time) {
        const auto found = state.keys.find(key);
        if (state.step.size == 0 || found == state.keys.end() || found->second.last + state.step.size > watermark)
            return;
        const Number value = found->second.value + found->second.values.size();
        state.keys.erase(found);
        state.next({key, value, time});
    }

    void fire(Stateful& state, Number key, Time now) {
        const auto found = state.keys.find(key);
        if (found == state.keys.end()) return;
        KeyState& held = found->second;
        for (const Time due : std::set(held.timers.begin(), held.timers.upper_bound(now))) {
            held.timers.erase(due);
            Number digest = due;
            for (const Number value : held.values) digest = mix(digest, value);
            state.next({key, digest, now - 1});
            if (digest % 5 == 0) {
                state.keys.erase(found);
                return;
            }
            if (!held.values.empty()) held.values.erase(held.values.begin());
            if (digest % 5 != 1 || now > at(state.step, watermark_)) continue;
            held.timers.insert(due + state.step.every);
            wake(state.step, key, due + state.step.every, now);
        }
        if (now <= at(state.step, watermark_)) expire(state, key, now, now - 1);
    }

    void pass_time(Time until) {
        while (!agenda_.empty() && std::get<0>(*agenda_.begin()) <= until) {
            const auto [reached, number, key] = agenda_.extract(agenda_.begin()).value();
            Stateful& state = stateful_.at(number);
            seen_ = reached - 1;
            const Time due = at(state.step, reached);
            if (state.model) {
                state.model->fire(key, due);
            } else if (state.step.kind == Kind::window) {
                state.next({key, state.windows.extract({due, key}).mapped(), due == never ? 0 : due - 1});
            } else {
                fire(state, key, due);
            }
        }
    }

    std::map<int, Stateful> stateful_;
    std::map<std::string, std::multimap<Time, std::string>> sorted_;
    std::map<int, Time> lags_;
    /// By time, then step, then key.
    std::set<std::tuple<Time, int, Number>> agenda_;
    Time watermark_ = no_watermark;
    /// The watermark as the record in hand sees it.
    Time seen_ = no_watermark;
    std::map<std::string, std::size_t> refused_;
};

}  // namespace

Outputs plain_loop(const Program& program) { return Loop(program).outputs; }

}  // namespace keyline::testing
