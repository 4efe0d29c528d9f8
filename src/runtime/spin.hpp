#pragma once

#include <atomic>
#include <mutex>

namespace keyline::runtime {

/// Sleeper and waker each store, fence and then load what the other stores, so at least one of them sees the other.
inline void full_fence() { std::atomic_thread_fence(std::memory_order_seq_cst); }

inline void relax() {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/// For a mutex that is held for far less time than sleeping on it would take.
[[nodiscard]] inline std::unique_lock<std::mutex> lock_briefly(std::mutex& mutex) {
    for (unsigned pauses = 1; pauses < 512; pauses += pauses / 2 + 1) {
        if (mutex.try_lock()) return {mutex, std::adopt_lock};
        for (unsigned pause = 0; pause < pauses; ++pause) relax();
    }
    return std::unique_lock(mutex);
}

}  // namespace keyline::runtime
