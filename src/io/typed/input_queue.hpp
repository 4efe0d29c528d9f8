#pragma once

#include "dataflow/source.hpp"

#include <keyline/detail/typed/pushed.hpp>

#include <condition_variable>
#include <mutex>

namespace keyline::detail {

/// Lies between those who push records and the run that reads them, of which there is one at a time. Any thread may
/// call it.
class InputQueue {
public:
    InputQueue(std::unique_ptr<Pushed> records, std::size_t record_bytes)
        : records_(std::move(records)), record_bytes_(record_bytes) {}

    void push(void* record);
    void close();

    /// From now on it keeps all records for later runs, never blocks, and gives as many at once as `cut` says. Throws
    /// `Error` if it is being read.
    void start_simulating(std::function<std::size_t()> cut);
    /// Leaves it empty and open.
    void stop_simulating();

    /// The source of one run.
    class Reader;

private:
    enum class Reading : std::uint8_t { not_yet, now, no_longer };

    std::mutex mutex_;
    std::condition_variable has_room_;
    std::unique_ptr<Pushed> records_;
    std::size_t record_bytes_;
    /// How many records were pushed, and taken.
    std::uint64_t pushed_ = 0;
    std::uint64_t taken_ = 0;
    std::size_t most_waiting_ = 0;
    bool is_closed_ = false;
    bool has_reader_ = false;
    Reading reading_ = Reading::not_yet;
    const std::function<void()>* arrived_ = nullptr;
    std::function<std::size_t()> cut_;
};

}  // namespace keyline::detail
