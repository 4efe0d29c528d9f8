#pragma once

#if __cplusplus < 202002L
#error "keyline needs C++20: compile with -std=c++20, or set Meson's cpp_std=c++20"
#endif

// All of keyline's C++ API. `docs/library.md` describes it.
#include <keyline/await.hpp>
#include <keyline/error.hpp>
#include <keyline/fields.hpp>
#include <keyline/job.hpp>
#include <keyline/simulator.hpp>
#include <keyline/slice.hpp>
#include <keyline/socket.hpp>
