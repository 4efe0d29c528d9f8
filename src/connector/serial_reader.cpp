#include "connector/serial_reader.hpp"

#include <algorithm>

namespace keyline::connector {

using runtime::Task;

std::vector<std::unique_ptr<Filter>> filters_for(std::string_view path, const std::string& encoding) {
    std::vector<std::unique_ptr<Filter>> filters;
    if (auto filter = decompressor_for(path)) filters.push_back(std::move(filter));
    if (auto filter = transcoder_from(encoding)) filters.push_back(std::move(filter));
    return filters;
}

SerialReader::SerialReader(const runtime::File& file, bool is_stream, std::vector<std::unique_ptr<Filter>> filters,
                           std::uint64_t skipped)
    : file_(file), is_stream_(is_stream), skipped_(skipped) {
    for (std::unique_ptr<Filter>& filter : filters) steps_.push_back({std::move(filter)});
}

Task<> SerialReader::fill(runtime::Shard& shard, Block& block, const std::atomic<bool>& give_up) {
    do {
        block.memory.resize(block.begin);
        block.is_last = co_await pull(steps_.size(), shard, block.memory, block.room(), give_up);
        const std::size_t skipping = std::min<std::uint64_t>(skipped_, block.text().size());
        skipped_ -= skipping;
        if (skipping == block.text().size()) {
            block.memory.resize(block.begin);
        } else {
            block.begin += skipping;
        }
    } while (block.text().empty() && !block.is_last && !give_up);
}

bool SerialReader::could_end() {
    std::string_view nothing;
    Array<char> out;
    try {
        steps_.front().filter->run(nothing, true, out, 0);
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// Appends what comes out of the first `steps` filters, and says whether nothing more will.
Task<bool> SerialReader::pull(std::size_t steps, runtime::Shard& shard, Array<char>& out, std::size_t most,
                              const std::atomic<bool>& give_up) {
    if (steps == 0) {
        const bool has_ended = co_await read(shard, out, most, give_up);
        co_return has_ended;
    }
    Step& step = steps_[steps - 1];
    const std::size_t before = out.size();
    try {
        step.filter->run(step.left, step.is_input_over, out, most);
    } catch (const Error& error) {
        throw Error(file_.name() + ": " + error.what());
    }
    if (out.size() != before || !step.left.empty()) co_return false;
    if (step.is_input_over) co_return true;
    step.input.clear();
    step.is_input_over = co_await pull(steps - 1, shard, step.input, most, give_up);
    step.left = stored::view(step.input);
    co_return false;
}

Task<bool> SerialReader::read(runtime::Shard& shard, Array<char>& out, std::size_t most,
                              const std::atomic<bool>& give_up) {
    const std::span<char> room(out.extend(most), most);
    std::optional<std::size_t> size;
    if (is_stream_) {
        size = co_await file_.read_stream(shard, room, give_up);
    } else {
        size = co_await file_.read(shard, room, offset_);
    }
    out.resize(out.size() - most + size.value_or(0));
    offset_ += size.value_or(0);
    co_return size == 0;
}

}  // namespace keyline::connector
