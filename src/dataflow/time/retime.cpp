#include "dataflow/time/retime.hpp"

namespace keyline::dataflow {
namespace {

class Retime final : public Operator {
public:
    Task<> process(Batch& batch, Next next) override {
        ByteRows tails;
        Array<std::uint64_t>& heads = batch.positions.heads(batch.size);
        for (std::size_t row = 0; row < batch.size; ++row) {
            write_timed_tail(tails.bytes(), batch.watermarks.empty() ? start_of_time : batch.watermarks[row], 0);
            write_child_number(tails.bytes(), static_cast<std::uint32_t>(index_of(heads[row])));
            tails.write(batch.positions.tail(row));
            tails.end_row();
            heads[row] = head_of(chunk_of(heads[row]), timed_index);
        }
        batch.positions.tails = std::move(tails);

        if (!batch.frontier.ends_chunk()) {
            // The watermark of the next record is unknown, but no less than that of the last.
            if (batch.size != 0) after_last_ = just_after(batch.positions[batch.size - 1]);
            batch.frontier = std::max(after_last_, Position{head_of(batch.frontier.chunk(), timed_index)});
        }
        return next.push(batch);
    }

private:
    Position after_last_;
};

class HoldBack final : public Operator {
public:
    explicit HoldBack(Micros by) : by_(by) {}

    Task<> process(Batch& batch, Next next) override {
        for (Micros& watermark : batch.watermarks) watermark = delayed(watermark, -by_);
        return next.push(batch);
    }

private:
    Micros by_;
};

}  // namespace

std::unique_ptr<Operator> make_retime() { return std::make_unique<Retime>(); }
std::unique_ptr<Operator> make_hold_back(Micros by) { return std::make_unique<HoldBack>(by); }

}  // namespace keyline::dataflow
