#include "dataflow/graph.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

/// A function that is slow, or that waits for its records, gets fewer at a time, so that none waits for a batch to
/// fill.
constexpr runtime::Duration longest_chunk{100};

class Generator final : public Source {
public:
    Generator(const detail::GeneratorSpec& spec, const SourceSetup& setup)
        : platform_(setup.platform), count_(spec.count), record_bytes_(spec.record_bytes) {
        // Each shard should get a fair batch out of a chunk, and a chunk should stay in the cache.
        const std::size_t wanted = 2 * batch_rows * std::min(setup.shards.size(), 4U);
        chunk_records_ = std::clamp<std::size_t>(setup.chunk_bytes / (record_bytes_ + 8), 1, wanted);
        for (unsigned shard = 0; shard < setup.shards.size(); ++shard) fills_.push_back(spec.make());
        if (!setup.saved) return;
        std::string_view saved = *setup.saved;
        next_ = stored::read_count(saved);
    }

    std::shared_ptr<Chunk> take() override {
        if (has_ended()) return nullptr;
        const std::size_t count = std::min<std::uint64_t>(count_ - next_, timely_records_);
        return std::make_shared<Range>(*this, std::exchange(next_, next_ + count), count);
    }

    bool has_ended() override { return next_ >= count_; }

    std::string save() override {
        Array<char> bytes;
        stored::write_count(bytes, next_);
        return std::string(stored::view(bytes));
    }

private:
    class Range final : public Chunk {
    public:
        Range(Generator& generator, std::uint64_t first, std::size_t count)
            : generator_(generator), first_(first), count_(count) {}

        std::size_t bytes() const override { return count_ * generator_.record_bytes_; }

        Records decode(unsigned shard, std::vector<Undecodable>& bad) override {
            Produced made;
            const runtime::Duration start = generator_.platform_.steady_clock();
            generator_.fills_[shard](first_, count_, made);
            generator_.note_time(count_, generator_.platform_.steady_clock() - start);
            for (Failure& failure : made.failures) bad.push_back({failure.row, {.message = std::move(failure.reason)}});
            return {count_ - bad.size(), std::move(made.values), std::move(made.keys), std::move(made.times)};
        }

        Origin origin(std::uint32_t index) override { return {"record " + std::to_string(first_ + index)}; }

    private:
        Generator& generator_;
        std::uint64_t first_;
        std::size_t count_;
    };

    void note_time(std::size_t records, runtime::Duration took) {
        const std::size_t in_time = records * longest_chunk / std::max(took, runtime::Duration(1));
        const std::size_t timely = std::clamp<std::size_t>(in_time, 1, std::min(2 * records, chunk_records_));
        if (timely != timely_records_) timely_records_ = timely;
    }

    runtime::Platform& platform_;
    std::uint64_t count_;
    std::size_t record_bytes_;
    std::size_t chunk_records_;
    std::vector<detail::GeneratorSpec::Fill> fills_;
    std::atomic<std::size_t> timely_records_ = 1;
    alignas(64) std::uint64_t next_ = 0;
};

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_generator(Graph& graph, GeneratorSpec spec) {
    using namespace dataflow;
    const auto make = [spec = std::move(spec)](const SourceSetup& setup) {
        return std::make_unique<Generator>(spec, setup);
    };
    return add_node(graph,
                    {.name = "generate", .source = {.make = make}, .role = Role::source, .definition = "generated"});
}
