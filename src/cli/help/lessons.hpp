#pragma once

#include "base/lesson.hpp"

#include <span>
#include <string>
#include <string_view>

namespace keyline::cli {

/// The text of its job file.
std::string job_of(const Lesson& lesson);

std::span<const Lesson> entry_lessons();
std::span<const Lesson> type_lessons();

/// Null if there is none.
const Lesson* find_lesson(std::span<const Lesson> lessons, std::string_view name);

}  // namespace keyline::cli
