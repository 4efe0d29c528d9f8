schedules = executable('schedules', 'schedule.cpp', 'schedules.cpp', dependencies: allocator + [random_jobs, dependency('gtest')])
test('schedules', schedules, timeout: 900)
