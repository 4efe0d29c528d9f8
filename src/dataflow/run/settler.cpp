#include "dataflow/run/settler.hpp"

#include "dataflow/tails.hpp"
#include "row/base64.hpp"
#include "row/json_writer.hpp"
#include "row/time_text.hpp"

namespace keyline::dataflow {
namespace {

Origin origin_of_timed(const Position& position) {
    if (const std::optional<Micros> due = clock_time_of(position)) return {"clock time " + row::timestamp_text(*due)};
    const Micros due = time_of(position) + 1;
    return {due == end_of_time ? "the end of input" : "event time " + row::timestamp_text(due)};
}

void write_field(Array<char>& out, std::string_view lead, std::string_view text) {
    out.append(lead);
    row::write_json_string(as_utf8(text), out);
}

void write_line(Array<char>& out, const Reject& reject, std::string_view source, const Origin& origin) {
    write_field(out, "{\"kind\":", reject.kind == Reject::Kind::bad ? "bad" : "late");
    write_field(out, ",\"source\":", source);
    write_field(out, ",\"position\":", origin.position);
    if (!reject.step.empty()) write_field(out, ",\"step\":", reject.step);
    write_field(out, ",\"reason\":", reject.why.message);
    if (origin.text.empty()) {
        out.append(std::string_view(",\"record\":null"));
    } else {
        write_field(out, ",\"record\":", origin.text);
    }
    if (as_utf8(origin.text) != origin.text) {
        Array<char> exact;
        row::write_base64(origin.text, exact);
        write_field(out, ",\"record_base64\":", stored::view(exact));
    }
    out.append(std::string_view("}\n"));
}

Error stopping_error(Reject reject, Origin origin) {
    Diagnostic& why = reject.why;
    why.place = std::move(origin.position);
    why.line = origin.line;
    why.text = std::move(origin.text);
    if (!reject.step.empty()) why.message = "in " + std::string(reject.step) + ": " + why.message;
    why.help = (why.help.empty() ? "fix the record," : why.help + ";") +
               " or add `on_error: reject` to set such records aside";
    return Error(render(why));
}

}  // namespace

Task<> Settler::process(Batch& batch, Next) {
    const ChunkNumber end = batch.frontier.chunk() + (batch.frontier.ends_chunk() ? 1 : 0);
    std::vector<Reject> rejects = ledger_.take_before(end);
    if (!rejects.empty()) co_await set_aside(rejects);
    for (Source* source : with_clients_) source->note_settled(feed_, settled_, end, rejects);
    settled_ = end;
    feed_.settle(end);
    if (!batch.marker) co_return;
    co_await pass_marker(rejects_, rejects_part_, *batch.marker, shard_);
    if (batch.marker->epoch != 0 || batch.marker->is_last) ++arrivals_;
}

Task<> Settler::set_aside(std::vector<Reject>& rejects) {
    Array<char> lines;
    std::optional<Error> stop;
    for (Reject& reject : rejects) {
        auto [number, source, chunk] = feed_.find(reject.position.chunk());
        const std::optional<std::uint32_t> index = record_index(reject.position);
        Origin origin = index ? chunk->origin(*index) : origin_of_timed(reject.position);
        if (auto carried = carried_origin(reject.position); carried && !carried->empty()) {
            source = stored::read_text(*carried);
            origin = Origin::decode(*carried);
        }
        if (reject.stops_job) {
            stop = stopping_error(std::move(reject), std::move(origin));
            break;
        }
        const std::size_t before = lines.size();
        write_line(lines, reject, source, origin);
        if (const std::size_t largest = rejects_.largest_record(); lines.size() - before > largest) {
            // Escapes make a byte up to six, and there may be a second copy in base64.
            for (std::string* text : {&origin.text, &reject.why.message})
                text->resize(std::min(text->size(), largest / 16));
            reject.why.message += " (only the start of the record fits here)";
            lines.resize(before);
            write_line(lines, reject, source, origin);
        }
        count(reject, source);
    }
    if (!lines.empty()) co_await rejects_.write(shard_, stored::view(lines));
    if (stop) throw Error(*stop);
}

void Settler::count(const Reject& reject, std::string_view source) {
    const bool is_late = reject.kind == Reject::Kind::late;
    ++(is_late ? late : bad);
    const std::lock_guard lock(counting_);
    Refusals& of_step = refusals_[std::string(reject.step.empty() ? source : reject.step)];
    ++(is_late ? of_step.late : reject.step.empty() ? of_step.undecodable : of_step.bad);
}

Settler::RefusalsByName Settler::refusals() const {
    const std::lock_guard lock(counting_);
    return refusals_;
}

}  // namespace keyline::dataflow
