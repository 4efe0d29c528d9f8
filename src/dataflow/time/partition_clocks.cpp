#include "dataflow/time/partition_clocks.hpp"

#include <algorithm>

namespace keyline::dataflow {

PartitionClocks::PartitionClocks(const std::optional<std::string>& saved) {
    if (!saved) return;
    std::string_view bytes = *saved;
    overall_ = restored_ = announced = stored::read_fixed<Micros>(bytes);
    while (!bytes.empty()) own_.push_back(stored::read_fixed<Micros>(bytes));
}

std::string PartitionClocks::save() const {
    Array<char> out;
    stored::write_fixed(out, overall_);
    for (const Micros watermark : own_) stored::write_fixed(out, watermark);
    return std::string(stored::view(out));
}

Micros& PartitionClocks::of(const PartitionNews& news) {
    own_.resize(std::max(own_.size(), news.holders->size()), start_of_time);
    return own_[news.partition];
}

std::optional<Micros> PartitionClocks::least_holder(const PartitionNews& news,
                                                    std::optional<std::size_t> leaving_out) const {
    std::optional<Micros> least;
    for (std::size_t partition = 0; partition < news.holders->size(); ++partition) {
        if ((*news.holders)[partition] && partition != leaving_out)
            least = std::min(least.value_or(end_of_time), own_[partition]);
    }
    return least;
}

void PartitionClocks::take_news(Chunk& chunk) {
    const PartitionNews& news = *chunk.news();
    Micros& own = of(news);
    own = std::max(own, news.reached);
    chunk.note_watermark(own);
    std::optional<Micros> least = least_holder(news);
    if (!least) {
        // The quiet of an earlier run has counted already.
        const Micros greatest = std::max(std::ranges::max(own_), restored_);
        least = greatest == start_of_time ? greatest : greatest + news.quiet_for;
    }
    overall_ = std::max(overall_, *least);
}

}  // namespace keyline::dataflow
