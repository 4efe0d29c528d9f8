#pragma once

#include "connector/cutter.hpp"
#include "connector/filter.hpp"
#include "runtime/file.hpp"

namespace keyline::connector {

/// What turns a file into UTF-8 text, in order.
std::vector<std::unique_ptr<Filter>> filters_for(std::string_view path, const std::string& encoding);

/// Reads a file that can only be read from its start: a stream, or one that is compressed or in another encoding.
class SerialReader {
public:
    /// It leaves out the first `skipped` bytes of the text.
    SerialReader(const runtime::File& file, bool is_stream, std::vector<std::unique_ptr<Filter>> filters,
                 std::uint64_t skipped);
    virtual ~SerialReader() = default;

    /// Adds what has arrived to the block. Only if `give_up` is set may that be nothing before the end.
    runtime::Task<> fill(runtime::Shard& shard, Block& block, const std::atomic<bool>& give_up);
    /// Of the file as it is stored.
    std::uint64_t bytes_read() const { return offset_; }

protected:
    /// Appends stored bytes, and says whether the file has ended.
    virtual runtime::Task<bool> read(runtime::Shard& shard, Array<char>& out, std::size_t most,
                                     const std::atomic<bool>& give_up);
    /// Once all that has been read has come out: whether the first filter would be content if no more came.
    bool could_end();

private:
    /// A filter and the input that it has not taken yet.
    struct Step {
        std::unique_ptr<Filter> filter;
        Array<char> input;
        std::string_view left;
        bool is_input_over = false;
    };

    runtime::Task<bool> pull(std::size_t steps, runtime::Shard& shard, Array<char>& out, std::size_t most,
                             const std::atomic<bool>& give_up);

    const runtime::File& file_;
    bool is_stream_;
    std::vector<Step> steps_;
    std::uint64_t skipped_;
    std::uint64_t offset_ = 0;
};

}  // namespace keyline::connector
