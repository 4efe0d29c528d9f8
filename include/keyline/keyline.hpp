#pragma once

// All of keyline's C++ API. `docs/library.md` describes it.
#include <keyline/error.hpp>
#include <keyline/fields.hpp>
#include <keyline/job.hpp>
#include <keyline/simulator.hpp>
#include <keyline/slice.hpp>
