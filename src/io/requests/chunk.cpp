#include "io/requests/chunk.hpp"

#include "io/topics/headers.hpp"
#include "row/column.hpp"

#include <keyline/detail/typed/typed_column.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace keyline::io::requests {

Records Chunk::decode(unsigned shard, std::vector<dataflow::Undecodable>& bad) {
    if (!piece_.unpacked) piece_.unpacked = unpacker_->unpack(shard, parcel_, piece_);
    Records records = std::move(piece_.unpacked->records);
    for (const Refusal& refusal : unreadable)
        bad.push_back({static_cast<std::uint32_t>(records.size + bad.size()), {.message = refusal.reason}});
    if (records.size == 0) return records;
    if (spec_.source.with_times) std::fill_n(records.times.extend(records.size), records.size, parcel_->arrival);
    if (!spec_.calls) {
        add_variables(records);
        return records;
    }
    detail::Objects<RequestId> keys;
    keys.reserve(records.size);
    for (const std::uint32_t request : piece_.unpacked->requests) keys.push_back(parcel_->id_of(request));
    records.keys = detail::KeysOf<RequestId>::of(std::move(keys));
    return records;
}

void Chunk::add_variables(Records& records) const {
    const SourceSpec& source = spec_.source;
    const Array<std::uint32_t>& requests = piece_.unpacked->requests;
    const auto integers = [&](bool is_wanted, auto value_of) -> row::VectorPtr {
        if (!is_wanted) return nullptr;
        auto vector = std::make_shared<row::Vector>(row::Type(row::Kind::integer), records.size);
        const std::span<std::int64_t> values = vector->values<std::int64_t>();
        for (std::size_t row = 0; row < values.size(); ++row) values[row] = static_cast<std::int64_t>(value_of(row));
        return vector;
    };
    row::VectorPtr headers;
    if (source.with_headers) {
        Array<std::string_view> of_requests;
        for (std::size_t request = 0; request < parcel_->size(); ++request)
            of_requests.push_back(parcel_->headers.empty() ? std::string_view() : parcel_->headers[request]);
        headers = row::take(*headers_as_json(of_requests), requests);
    }
    std::vector<row::VectorPtr>& vectors = static_cast<row::RowColumn&>(*records.values).vectors;
    vectors = {vectors.front(), integers(source.with_offsets, [this](std::size_t row) { return first_offset + row; }),
               integers(source.with_partitions, [](std::size_t) { return 0; }), std::move(headers),
               integers(source.with_requests, [&](std::size_t row) { return parcel_->id_of(requests[row]); })};
}

dataflow::Origin Chunk::origin(std::uint32_t index) {
    const std::string_view way = spec_.route ? std::string_view(spec_.route->path) : "calls";
    if (index >= piece_.records)
        return {.position = fmt::format("{}, a request in the log", way),
                .text = unreadable[index - piece_.records].body};
    return {.position = fmt::format("{}, offset {}", way, first_offset + index),
            .text = piece_.unpacked->text_of(index)};
}

void Chunk::hold(std::uint32_t index) const {
    if (group) group->requests[piece_.unpacked->requests[index]].held.fetch_add(1, std::memory_order_relaxed);
}

void Chunk::fail(std::uint32_t index, const std::string& reason) {
    if (!group || std::exchange(last_failed_, index) == index) return;
    const std::uint32_t request = piece_.unpacked->requests[index];
    ++group->requests[request].rejected;
    group->failures.try_emplace(request, reason);
}

}  // namespace keyline::io::requests
