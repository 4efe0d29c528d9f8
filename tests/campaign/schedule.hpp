#pragma once

#include "support/outside.hpp"
#include "support/simulated.hpp"

namespace keyline::testing {

/// How often each thing has really happened.
using Tally = std::map<std::string, std::uint64_t>;

/// A promise that the engine has broken.
struct Violation {
    std::string what;
};

/// A random job that is run several times through random faults, and then to its end. The seed decides everything.
class Schedule {
public:
    Schedule(std::uint64_t seed, Tally& tally);

    /// Throws `Violation`.
    void play();
    /// The job, and what has happened to it so far.
    const std::string& story() const { return story_; }

private:
    enum class Ending : std::uint8_t { none, kill, stop, disk_fault };

    bool one_in(std::uint64_t count) { return job_.random() % count == 0; }
    /// Below `2^most_bits`, small numbers as often as large ones.
    std::uint64_t pick_size(unsigned most_bits);
    void note(const std::string& event);

    /// Says whether the job has finished.
    bool run(Ending ending);
    void start(OnError on_error);
    void bring_to(Ending ending);
    void advance(std::uint64_t steps, const std::function<bool()>& is_far_enough = {});
    void arm_disk();
    void note_failure(const std::string& message, OnError on_error);
    void note_end_of_run();

    void cut_power();
    void flip_a_byte();
    std::optional<checkpoint::Manifest> manifest() const;
    void check_what_is_visible() const;
    void check_what_is_written() const;
    void check_result() const;

    Tally& tally_;
    SimulatedJob job_;
    const bool keeps_state_;
    std::optional<Broker> broker_;
    std::optional<Database> database_;
    std::string story_;

    std::optional<io::Simulation> simulation_;
    runtime::SimulatedDisk::Fault fault_{};
    std::uint64_t first_epoch_ = 0;  // Of this run.
    std::uint64_t steps_per_checkpoint_ = 0;
    /// The last checkpoint that a run has counted as taken.
    std::uint64_t committed_epoch_ = 0;
};

}  // namespace keyline::testing
