#include "connector/cutter.hpp"

#include "base/diagnostic.hpp"
#include "dataflow/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace keyline::connector {

Block::Block(std::size_t bytes) : begin(bytes / 64) {
    memory.reserve(std::max(bytes, 2 * format::padding));
    memory.resize(begin);
}

// A chunk is one batch, so short lines call for small blocks.
std::size_t block_bytes_after(const Block& block, std::size_t most) {
    const std::size_t line_bytes = std::max<std::size_t>(block.text().size() / (block.line_feeds + 1), 1);
    return std::min(most, std::bit_ceil(line_bytes * (most / dataflow::least_record_bytes + 1)));
}

// Byte-sized counts let the compiler use whole vectors, which it does not for std::count.
std::uint64_t count_line_feeds(std::string_view text) {
    constexpr std::size_t lanes = 64;
    std::uint64_t count = 0;
    while (text.size() >= lanes) {
        std::array<std::uint8_t, lanes> counts{};
        for (int round = 0; round < 255 && text.size() >= lanes; ++round, text.remove_prefix(lanes)) {
            for (std::size_t lane = 0; lane < lanes; ++lane) counts[lane] += text[lane] == '\n' ? 1 : 0;
        }
        for (const std::uint8_t some : counts) count += some;
    }
    return count + std::ranges::count(text, '\n');
}

Cutter::Cutter(std::string name, std::unique_ptr<format::Framer> framer, const Bookmark& from)
    : name_(std::move(name)), framer_(std::move(framer)), offset_(from.offset), line_(from.line) {
    try {
        framer_->restore(from.framer);
    } catch (const Error& error) {
        throw Error(name_ + ": " + error.what());
    }
}

std::size_t Cutter::add(std::uint64_t number, Block block, const std::function<void(Piece)>& emit) {
    const std::uint64_t first = turn_;
    out_of_turn_.emplace(number, std::move(block));
    for (; !out_of_turn_.empty() && out_of_turn_.begin()->first == turn_; ++turn_) {
        cut(std::move(out_of_turn_.extract(out_of_turn_.begin()).mapped()), emit);
    }
    return turn_ - first;
}

void Cutter::cut(Block block, const std::function<void(Piece)>& emit) {
    if (rest_ && rest().size() <= block.begin) {
        block.begin -= rest().size();
        std::ranges::copy(rest(), block.memory.data() + block.begin);
        block.line_feeds += rest_->line_feeds;
    } else if (rest_) {
        rest_->memory.append(block.text());
        rest_->line_feeds += block.line_feeds;
        rest_->is_last = block.is_last;
        block = std::move(*rest_);
    }
    block.memory.reserve(block.memory.size() + format::padding);
    std::fill_n(block.memory.end(), format::padding, '\0');

    has_ended_ = block.is_last;
    std::string_view text = block.text();
    format::Frame frame = frame_of(text);
    if (frame.end == 0) {
        rest_ = std::move(block);
        return;
    }

    const auto memory = std::make_shared<Array<char>>(std::move(block.memory));
    std::uint64_t line_feeds = block.line_feeds;
    for (; frame.end != 0; frame = frame.has_more ? frame_of(text) : format::Frame()) {
        const std::uint64_t first_line = line_ + (frame.records ? 0 : count_line_feeds(text.substr(0, frame.begin)));
        const std::string_view records = text.substr(frame.begin, frame.end - frame.begin);
        text.remove_prefix(frame.end);
        const std::uint64_t in_text = std::exchange(line_feeds, frame.records ? 0 : count_line_feeds(text));
        line_ += frame.records.value_or(in_text - line_feeds);
        offset_ += frame.end;
        emit({memory, records, std::move(frame.layout), first_line, {offset_, line_, framer_->save()}});
    }
    rest_.emplace(0);
    rest_->memory.append(text);
    rest_->line_feeds = line_feeds;
}

format::Frame Cutter::frame_of(std::string_view text) const {
    // The framer sees no more than one record may have, so the limit does not depend on where blocks end.
    const bool is_long = text.size() > format::most_record_bytes;
    format::Frame frame;
    try {
        frame = framer_->cut(text.substr(0, format::most_record_bytes + 1), has_ended_ && !is_long);
    } catch (const Error& error) {
        throw Error(name_ + ": " + error.what());
    }
    frame.has_more |= is_long;
    if (is_long && frame.end == 0) {
        throw Error(render({.place = fmt::format("{}:{}", name_, line_),
                            .message = "this record is over the limit of 64 MiB",
                            .help = "check the format, the line ends, and that every quote is closed"}));
    }
    return frame;
}

}  // namespace keyline::connector
