executable('workloads', 'workloads/main.cpp', dependencies: layers['io'])

executable(
  'parts_bench',
  files('parts/format_bench.cpp'),
  dependencies: [layers['io'], dependency('benchmark'), cpp.find_library('benchmark_main')],
)
