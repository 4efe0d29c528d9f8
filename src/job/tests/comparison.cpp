#include "job/tests/comparison.hpp"

#include "format/message.hpp"
#include "row/json_reader.hpp"
#include "row/json_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace keyline::job {
namespace {

using Report = std::vector<std::string>;

constexpr std::size_t most_differences_shown = 20;

/// One part of a record.
struct Spelled {
    std::string json;
    /// The same for equal values, whatever the order of a JSON object's members.
    std::string canonical;
    std::vector<Spelled> fields = {};
};

/// For each part of a sink's records: its value, unless a test leaves it open. The first is always there.
using SpelledRecord = std::vector<std::optional<Spelled>>;

/// A value that the test expects and that the sink could never write.
struct Misfit {
    std::string message;
};

/// The type that reads dates, times and intervals as a sink writes them.
row::Type as_written_out(const row::Type& type) {
    if (type.kind() == row::Kind::interval) return row::Type(row::Kind::string);
    if (type.kind() == row::Kind::list) return row::Type::list(as_written_out(type.element()));
    if (type.kind() != row::Kind::record) return type.spelling().empty() ? type : row::Type(type.kind());
    std::vector<row::Field> fields;
    for (const auto& [name, inner] : type.fields()) fields.push_back({name, as_written_out(inner)});
    return row::Type::record(std::move(fields));
}

/// A reader would skip such a field, and the test would pass without it.
void refuse_unknown_fields(const YamlNode& node, const row::Type& type) {
    for (const YamlNode& child : node.children) {
        if (type.kind() == row::Kind::list) refuse_unknown_fields(child, type.element());
        if (type.kind() != row::Kind::record || node.form != YamlNode::Form::map) continue;
        if (const auto field = type.find(child.name)) {
            refuse_unknown_fields(child, type.fields()[*field].type);
            continue;
        }
        throw Misfit{fmt::format("{}: the records have no field `{}`; {}", child.place(), child.name,
                                 suggest(child.name, field_names(type), "they have"))};
    }
}

class Speller {
public:
    Spelled spell(const row::Vector& values, std::size_t row) {
        Spelled spelled{.json = row::json_of(values, row)};
        const std::array bodies{std::string_view(spelled.json)};
        std::vector<format::BadMessage> bad;
        spelled.canonical = as_key_->decode({bodies}, bad)->values<std::string_view>()[0];
        if (!bad.empty()) spelled.canonical = spelled.json;
        if (values.type().kind() != row::Kind::record || values.is_null(row)) return spelled;
        for (const row::VectorPtr& field : values.children()) spelled.fields.push_back(spell(*field, row));
        return spelled;
    }

    /// A time may be written as the sink writes it, or as its source reads it.
    Spelled spell(const YamlNode& node, const row::Type& type) {
        refuse_unknown_fields(node, type);
        const std::string json = as_json(node);
        std::vector<row::JsonFault> faults;
        for (const row::Type& reading : {as_written_out(type), type}) {
            const std::size_t before = faults.size();
            const row::VectorPtr value = row::JsonReader(reading, "", {}, row::Loss::refuse)
                                             .read(std::array{std::string_view(json)}, {}, nullptr, faults);
            if (faults.size() == before) return spell(*value, 0);
        }
        throw Misfit{fmt::format("{}: the sink cannot write this: {}", node.place(), faults.front().reason)};
    }

private:
    /// JSON keys are given one spelling as they are read.
    std::unique_ptr<format::MessageDecoder> as_key_ =
        format::make_message_reader({}, {row::Type(row::Kind::json), row::Type(row::Kind::json)}, {"", true})();
};

void add_differing_parts(Report& report, const std::string& path, const row::Type& type, const Spelled& expected,
                         const Spelled& got) {
    if (expected.canonical == got.canonical) return;
    if (expected.fields.empty() || got.fields.empty()) {
        if (!path.empty()) report.push_back(fmt::format("  `{}` is {}, not {}", path, got.json, expected.json));
        return;
    }
    for (std::size_t at = 0; at < expected.fields.size(); ++at) {
        const auto& [name, inner] = type.fields()[at];
        add_differing_parts(report, path.empty() ? name : fmt::format("{}.{}", path, name), inner, expected.fields[at],
                            got.fields[at]);
    }
}

bool is_met_by(const SpelledRecord& expected, const SpelledRecord& got) {
    return std::ranges::equal(expected, got,
                              [](const auto& a, const auto& b) { return !a || a->canonical == b->canonical; });
}

class Comparison {
public:
    Comparison(const YamlNode& list, const KeptSink& sink) : list_(list), sink_(sink) {
        Speller speller;
        std::vector<std::string> variables;
        for (const row::Field& part : std::span(sink.parts).subspan(1)) variables.push_back(part.name);
        for (const YamlNode& item : list.children) {
            const TestRecord record(item, variables);
            SpelledRecord& spelled = expected_.emplace_back();
            for (const auto& [name, type] : sink.parts) {
                const YamlNode* const node = spelled.empty() ? &record.value : record.variable(name);
                spelled.push_back(node == nullptr ? std::nullopt : std::optional(speller.spell(*node, type)));
            }
        }
        for (const auto& [vectors, row] : sink.records) {
            SpelledRecord& spelled = got_.emplace_back();
            for (const row::VectorPtr& vector : vectors) spelled.emplace_back(speller.spell(*vector, row));
        }
    }

    Report report() const {
        const auto [expected, got] = std::ranges::mismatch(expected_, got_, is_met_by);
        if (expected == expected_.end() && got == got_.end()) return {};
        const auto [missing, extra] = unmatched();
        if (missing.empty() && extra.empty()) {
            if (sink_.is_interleaved) return {};
            const auto at = static_cast<std::size_t>(got - got_.begin());
            return {"the records are right, but in another order", expected_line(at), got_line(at)};
        }
        Report report;
        if (expected_.size() != got_.size()) {
            report.push_back(fmt::format("the number of records is {}, not {}", got_.size(), expected_.size()));
        }
        const std::size_t count = std::max(missing.size(), extra.size());
        for (std::size_t at = 0; at < std::min(count, most_differences_shown); ++at) {
            if (at < missing.size()) report.push_back(expected_line(missing[at]));
            if (at < extra.size()) report.push_back(got_line(extra[at]));
            if (missing.size() == extra.size()) add_differences(report, expected_[missing[at]], got_[extra[at]]);
        }
        if (count > most_differences_shown)
            report.push_back(fmt::format("and {} more", count - most_differences_shown));
        return report;
    }

private:
    /// The places of the expected records, and of the written ones, that have no partner in any order.
    std::pair<std::vector<std::size_t>, std::vector<std::size_t>> unmatched() const {
        std::multimap<std::string_view, std::size_t> free;
        for (std::size_t at = 0; at < got_.size(); ++at) free.emplace(got_[at].front()->canonical, at);
        // Those that leave least open choose first.
        std::vector<std::size_t> order(expected_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {}, [&](std::size_t at) {
            return std::pair(std::ranges::count(expected_[at], false, &std::optional<Spelled>::has_value), at);
        });
        std::vector<std::size_t> missing;
        for (const std::size_t at : order) {
            const auto [first, last] = free.equal_range(expected_[at].front()->canonical);
            const auto partner =
                std::find_if(first, last, [&](const auto& one) { return is_met_by(expected_[at], got_[one.second]); });
            partner == last ? missing.push_back(at) : void(free.erase(partner));
        }
        std::vector<std::size_t> extra;
        extra.reserve(free.size());
        for (const auto& [value, at] : free) extra.push_back(at);
        std::ranges::sort(missing);
        std::ranges::sort(extra);
        return {missing, extra};
    }

    std::string shown(const SpelledRecord& record) const {
        std::string text = record.front()->json;
        for (std::size_t part = 1; part < record.size(); ++part) {
            if (record[part]) text += fmt::format(" {}: {}", sink_.parts[part].name, record[part]->json);
        }
        return text;
    }

    std::string expected_line(std::size_t at) const {
        return fmt::format("expected {}  ({})", shown(expected_[at]), list_.children[at].place());
    }
    std::string got_line(std::size_t at) const {
        return fmt::format("got      {}  (record {})", shown(got_[at]), at + 1);
    }

    void add_differences(Report& report, const SpelledRecord& expected, const SpelledRecord& got) const {
        for (std::size_t part = 0; part < expected.size(); ++part) {
            const auto& [name, type] = sink_.parts[part];
            if (expected[part]) add_differing_parts(report, part == 0 ? "" : name, type, *expected[part], *got[part]);
        }
    }

    const YamlNode& list_;
    const KeptSink& sink_;
    std::vector<SpelledRecord> expected_;
    std::vector<SpelledRecord> got_;
};

}  // namespace

std::vector<std::string> compare_records(const YamlNode& expected, const KeptSink& sink) {
    try {
        return Comparison(expected, sink).report();
    } catch (const Misfit& misfit) {
        return {misfit.message};
    }
}

}  // namespace keyline::job
