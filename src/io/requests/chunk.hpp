#pragma once

#include "io/requests/parcel.hpp"
#include "io/requests/spec.hpp"

namespace keyline::io::requests {

/// How far a log has been taken: the entries before `entry`, and some pieces of that one.
struct LogPlace {
    std::uint64_t entry = 0;
    std::uint64_t pieces = 0;
};

/// One piece of a parcel.
class Chunk final : public dataflow::Chunk {
public:
    Chunk(const Spec& spec, Unpacker* unpacker, std::shared_ptr<Parcel> parcel, Piece piece)
        : spec_(spec), unpacker_(unpacker), parcel_(std::move(parcel)), piece_(std::move(piece)) {}

    std::size_t bytes() const override { return std::max(piece_.bytes, piece_.records * dataflow::least_record_bytes); }
    Records decode(unsigned shard, std::vector<dataflow::Undecodable>& bad) override;
    dataflow::Origin origin(std::uint32_t index) override;

    // These tell its group about a record.
    /// Any shard may call it.
    void hold(std::uint32_t index) const;
    /// The shard that settles calls it, with rising indexes.
    void fail(std::uint32_t index, const std::string& reason);

    std::uint64_t first_offset = 0;
    /// Where the source is once this has been taken. It has no place unless it is in the log.
    std::uint64_t next_offset = 0;
    std::optional<LogPlace> next_place;
    /// Null if it was replayed.
    std::shared_ptr<Group> group;
    /// Replayed requests that the job, having been edited, can no longer read. They follow its records, as bad ones.
    std::vector<Refusal> unreadable;

private:
    void add_variables(Records& records) const;

    const Spec& spec_;
    Unpacker* unpacker_;
    std::shared_ptr<Parcel> parcel_;
    Piece piece_;
    std::optional<std::uint32_t> last_failed_;
};

}  // namespace keyline::io::requests
