executable('workloads', 'workloads/main.cpp', dependencies: layers['io'])
executable('beyond_memory', 'workloads/beyond_memory.cpp', dependencies: layers['io'])
executable(
  'operators',
  files(
    'workloads/sweep/joins.cpp',
    'workloads/sweep/keyed.cpp',
    'workloads/sweep/main.cpp',
    'workloads/sweep/stateless.cpp',
    'workloads/sweep/windows.cpp',
  ),
  dependencies: layers['io'],
)
executable(
  'sweep_runner',
  'workloads/sweep/runner.cpp',
  link_with: runner_entry,
  dependencies: allocator + linked_in + [layers['cli']],
)
executable('scaling', 'workloads/scaling.cpp', dependencies: layers['io'])
executable('nexmark_events', 'workloads/nexmark_events.cpp', dependencies: dependency('fmt'))

executable(
  'parts_bench',
  files('parts/exchange_bench.cpp', 'parts/format_bench.cpp', 'parts/state_bench.cpp'),
  dependencies: [layers['io'], dependency('benchmark'), cpp.find_library('benchmark_main')],
)
