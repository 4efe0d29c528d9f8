executable('workloads', 'workloads/main.cpp', dependencies: layers['io'])
executable('beyond_memory', 'workloads/beyond_memory.cpp', dependencies: layers['io'])
executable('operators', 'workloads/operators.cpp', dependencies: layers['io'])
executable('scaling', 'workloads/scaling.cpp', dependencies: layers['io'])
executable('nexmark_events', 'workloads/nexmark_events.cpp', dependencies: dependency('fmt'))

executable(
  'parts_bench',
  files('parts/exchange_bench.cpp', 'parts/format_bench.cpp', 'parts/state_bench.cpp'),
  dependencies: [layers['io'], dependency('benchmark'), cpp.find_library('benchmark_main')],
)
