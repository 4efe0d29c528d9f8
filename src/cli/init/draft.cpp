#include "cli/init/draft.hpp"

#include "cli/init/names.hpp"
#include "row/column.hpp"

#include <algorithm>
#include <tuple>

namespace keyline::cli::init {
namespace {

using row::Kind;

void adopt_times(Draft& draft, const row::Type& type, Path& path) {
    if (type.kind() == Kind::timestamp || type.kind() == Kind::date) draft.adopt(path, {.type = type, .time = "{}"});
    for (const row::Field& field : type.fields()) {
        path.push_back(field.name);
        adopt_times(draft, field.type, path);
        path.pop_back();
    }
}

auto likelihood(const TimeField& field) {
    const std::string& name = field.path.back();
    return std::tuple(!suggests_other_time(name), !field.has_nulls, field.guess.type.kind() != Kind::date,
                      -std::ssize(field.path), suggests_time(name));
}

}  // namespace

row::Type Draft::adopt(const Path& path, const Guess& guess, bool is_in_list) {
    if (!guess.note.empty()) field_notes[path] = guess.note;
    if (!guess.time.empty() && !is_in_list) times.push_back({path, guess});
    return guess.type;
}

void Draft::adopt_schema(const row::Type& type) {
    set_schema(type);
    Path path;
    adopt_times(*this, type, path);
}

void Draft::count(const Records& good) {
    records += good.size;
    if (good.size == 0 || source.wrapping.envelope != io::Envelope::none) return;
    for (TimeField& field : times) {
        const row::Vector* values = row::RowColumn::in(good.values).vectors.front().get();
        for (const std::string& name : field.path) values = &values->child(*values->type().find(name));
        field.has_nulls |= std::ranges::count(values->nulls(), 1) != 0;
    }
}

void Draft::count_bad(const std::string& place, const std::string& reason) {
    ++records;
    if (bad_records++ == 0) first_fault = place + ": " + reason;
}

const TimeField* Draft::time() const {
    if (times.empty() || source.wrapping.envelope != io::Envelope::none) return nullptr;
    return &*std::ranges::max_element(times, {}, likelihood);
}

}  // namespace keyline::cli::init
