#pragma once

#include "dataflow/source.hpp"

namespace keyline::dataflow {

/// Records that the host has made, numbered from `first`.
class HostRecords final : public Chunk {
public:
    HostRecords(Records records, std::uint64_t first, std::size_t record_bytes)
        : bytes_(records.size * record_bytes), records_(std::move(records)), first_(first) {}

    std::size_t bytes() const override { return bytes_; }
    Records decode(unsigned, std::vector<Undecodable>&) override { return std::move(records_); }
    Origin origin(std::uint32_t index) override { return {"record " + std::to_string(first_ + index)}; }

private:
    std::size_t bytes_;
    Records records_;
    std::uint64_t first_;
};

}  // namespace keyline::dataflow
