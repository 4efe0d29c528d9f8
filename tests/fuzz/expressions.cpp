#include "expr/aggregation.hpp"
#include "expr/function.hpp"
#include "expr/tables.hpp"
#include "fuzz/records.hpp"
#include "fuzz/target.hpp"
#include "row/json_reader.hpp"
#include "row/key.hpp"

#include <array>
#include <cctype>
#include <map>

// An input is an expression, over records at the ends of every range.
namespace keyline::fuzz {
namespace {

using expr::testing::printed;

const expr::Scope& fuzzed_scope() {
    static const expr::Scope scope{
        {"value", expr::testing::type_of("{x: int, s: string, f: float, d: decimal(12,3), w: decimal(38,10), b: bool,"
                                         " t: timestamp, e: date, y: bytes, j: json, l: [int], r: {s: string}}")}};
    return scope;
}

const row::Vector& fuzzed_records() {
    static const row::VectorPtr records = expr::testing::table(
        fuzzed_scope().front().type,
        {(R"({"x":2,"s":"12","f":0.5,"d":1.25,"w":-3,"b":true,"t":"2026-03-29T01:30:00Z","e":"2024-02-29","y":"AP8=",)"
          R"("j":{"a":[7,{"b":"c"}]},"l":[1,null,3],"r":{"s":"%"}})"),
         (R"({"x":9223372036854775807,"s":"éß 😀(","f":1e308,"d":999999999.999,"w":9999999999999999999999999999,)"
          R"("b":false,"t":"9999-12-31T23:59:59.999999Z","e":"9999-12-31","y":"","j":"\u00e9","l":[],"r":{}})"),
         "{}",
         (R"({"x":-9223372036854775808,"s":"","f":"NaN","d":-0.001,"w":-9999999999999999999999999999.9999999999,)"
          R"("t":"0000-01-01","e":"0000-01-01","j":[],"l":[9223372036854775807,-1]})"),
         R"({"x":0,"s":"2026-01-01 a,b","f":-0.0,"d":0,"w":0,"t":"1969-12-31T23:59:59.5Z","j":1e400,"l":[0]})",
         R"({"x":-1,"s":"12","f":"-Infinity","j":null})"});
    return *records;
}

expr::Inputs inputs_of(const std::vector<std::uint32_t>& rows) {
    return {rows.size(), {row::take(fuzzed_records(), rows)}};
}

std::string results_for(const expr::Expression& expression, const std::vector<std::uint32_t>& rows) {
    Failures failures;
    const row::VectorPtr values = expression.evaluate(inputs_of(rows), failures);
    require(values->type() == expression.type() && values->size() == rows.size(), "results are as the checker says");
    require(failures.empty() || expression.can_fail(), "only what may fail does");
    ByteRows keys;
    ByteRows again;
    row::write_keys(*values, keys);
    std::vector<std::string_view> each(keys.size());
    for (std::size_t row = 0; row < keys.size(); ++row) each[row] = keys[row];
    row::write_keys(*row::read_keys(values->type(), each), again);
    require_same(keys.joined(), again.joined(), "keys read back");
    json_lines(*values);
    return printed(*values, failures);
}

struct HeldPages final : detail::Pages {
    Id add(std::string bytes) override {
        Id id{};
        std::memcpy(id.data(), &++made, sizeof made);
        pages[id] = std::move(bytes);
        return id;
    }
    std::string& get(const Id& id) override { return pages.at(id); }
    std::string copy(const Id& id) override { return pages.at(id); }
    void erase(const Id& id) override { require(pages.erase(id) == 1, "a page is erased once"); }

    std::map<Id, std::string> pages;
    int made = 0;
};

class FuzzedGroup {
public:
    explicit FuzzedGroup(expr::Aggregation aggregation)
        : aggregation_(std::move(aggregation)), words_(aggregation_.state_size() / 8 + 1) {}
    FuzzedGroup(const FuzzedGroup&) = delete;
    ~FuzzedGroup() { aggregation_.destroy(state()); }

    void add(const std::vector<std::uint32_t>& rows) {
        for_each_argument(rows, [&](const row::Vector& arguments, std::uint32_t row) {
            aggregation_.add(arguments, {&row, 1}, std::array{state()}.data(), &pages_);
        });
    }

    void move(const std::vector<std::uint32_t>& rows, expr::Move::Kind kind) {
        for_each_argument(rows, [&](const row::Vector& arguments, std::uint32_t row) {
            aggregation_.move(arguments, std::array{expr::Move{state(), kind, row, rows[row]}}, pages_);
        });
    }

    void merge(FuzzedGroup& other) { aggregation_.merge(std::array{state()}, std::array{other.state()}.data()); }

    void store_and_load() {
        Array<char> bytes;
        aggregation_.encode(state(), bytes);
        aggregation_.destroy(state());
        std::ranges::fill(words_, 0);
        aggregation_.decode(ExactText(stored::view(bytes)), state());
    }

    std::string result() {
        Failures failures;
        const row::VectorPtr values = aggregation_.results(std::array{state()}.data(), &pages_, {1}, failures);
        return failures.empty() ? printed(*values) : "!";
    }

private:
    void* state() { return words_.data(); }

    template <class Use>
    void for_each_argument(const std::vector<std::uint32_t>& rows, Use use) {
        Failures failures;
        const row::VectorPtr arguments = aggregation_.arguments(inputs_of(rows), failures);
        for (std::uint32_t row = 0; row < rows.size(); ++row) {
            if (std::ranges::count(failures, row, &Failure::row) == 0) use(*arguments, row);
        }
    }

    expr::Aggregation aggregation_;
    std::vector<std::int64_t> words_;
    HeldPages pages_;
};

void check_aggregation(const expr::Aggregation& aggregation) {
    const std::vector<std::uint32_t> early{0, 1, 2};
    const std::vector<std::uint32_t> late{3, 4, 5};
    FuzzedGroup whole(aggregation);
    whole.add({0, 1, 2, 3, 4, 5});
    FuzzedGroup parts(aggregation);
    parts.add(early);
    parts.store_and_load();
    FuzzedGroup rest(aggregation);
    (aggregation.merges_exactly() ? rest : parts).add(late);
    if (aggregation.merges_exactly()) parts.merge(rest);
    require_same(whole.result(), parts.result(), "neither storing nor merging changes a state");

    FuzzedGroup left(aggregation.removable());
    left.move(early, expr::Move::Kind::enters);
    left.move(late, expr::Move::Kind::enters);
    left.store_and_load();
    left.move(early, expr::Move::Kind::leaves);
    FuzzedGroup never_there(aggregation.removable());
    never_there.move(late, expr::Move::Kind::enters);
    require_same(left.result(), never_there.result(), "records that leave a group leave no trace");
}

template <class Checked, class... Arguments>
std::optional<Checked> checked_as(std::string_view text, const Arguments&... arguments) {
    try {
        return Checked(arguments...);
    } catch (const expr::Mistake& mistake) {
        require(mistake.begin <= text.size(), "a mistake lies in the text");
        return std::nullopt;
    }
}

void run_expression(std::string_view text) {
    if (!row::is_utf8(text)) return;  // The job file has been refused by then.
    if (const auto expression = checked_as<expr::Expression>(text, text, fuzzed_scope())) {
        expression->definition();
        return require_same(results_for(*expression, {0, 1, 2, 3, 4, 5}),
                            results_for(*expression, {0}) + " " + results_for(*expression, {1, 2}) + " " +
                                results_for(*expression, {3, 4, 5}),
                            "no row changes another's result");
    }
    const std::vector<expr::NamedText> entries{{"v", std::string(text)}};
    const expr::Scope results{{"value", row::Type::record({})}};
    if (const auto aggregation = checked_as<expr::Aggregation>(text, entries, fuzzed_scope(), results))
        check_aggregation(*aggregation);
}

/// A call of each overload, on fields of the types that it takes.
std::string call_of(const expr::Function& function, std::string_view signature) {
    static const std::map<std::string_view, std::string_view> fields{
        {"int", "x"},       {"float", "f"},  {"decimal", "w"},        {"bool", "b"},
        {"timestamp", "t"}, {"date", "e"},   {"bytes", "y"},          {"json", "j"},
        {"[T]", "l"},       {"string", "s"}, {"interval", "(t - e)"}, {"[string]", "[s]"}};
    std::vector<std::string> arguments;
    for (std::string_view rest = take_until(signature, "->"); !row::trimmed(rest).empty();) {
        const auto field = fields.find(row::trimmed(take_until(rest, ",")));
        arguments.emplace_back(field == fields.end() ? "x" : field->second);
    }
    const std::string name(function.name);
    if (std::isalpha(name.front()) == 0 && arguments.size() == 2) return arguments[0] + " " + name + " " + arguments[1];
    std::string list;
    for (const std::string& argument : arguments) list += (list.empty() ? "" : ", ") + argument;
    return name + "(" + list + ")";
}

Seeds expression_seeds() {
    Seeds seeds{
        "case x when 2 then l[1] when 0 then -d else cast(s as decimal(5,2)) end",
        "case when b and not f between 0 and 1e3 then r.s || 'it''s' else j->'a'->>0 end",
        "{a: [x, null], \"b c\": try_cast(j as {a: [json]})}::string is distinct from $value.s",
        "extract(year from t + interval '1 month' * x) in (1, 2) or s not like '%a_' escape '\\'",
        "timezone('Europe/Berlin', date_trunc('week', t))::date - date '2026-01-01'",
        "count(distinct [x, 1]) filter (where b) + sum(w) / approx_quantile(f, 0.5)",
        "[list(distinct r)[1].s, arg_max(s, f, 2)[x::int], min(j::string)]",
    };
    for (const expr::Function& function : expr::all_functions()) {
        seeds.emplace_back(function.example);
        for (const expr::Overload& overload : function.overloads)
            seeds.push_back(call_of(function, overload.signature));
    }
    return seeds;
}

}  // namespace

const Target expression_target{"expressions", run_expression, expression_seeds};

}  // namespace keyline::fuzz
