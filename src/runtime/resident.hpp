#pragma once

#include <cstddef>
#include <cstdint>

/// The memory that the process really holds, with its code and all that its allocator keeps. Any thread may call these.
namespace keyline::runtime {

/// It takes a few microseconds, and gives 0 where there is no /proc.
std::size_t resident_memory();

/// For a program that owns its allocator, before any job starts. `trim` gives what the calling thread has freed back to
/// the system. That costs time, so it is not called until memory has been short.
void set_allocator_trim(void (*trim)());
void note_memory_shortage();
std::uint64_t memory_shortages();
void trim_allocator();

}  // namespace keyline::runtime
