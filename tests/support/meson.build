random_jobs = declare_dependency(
  link_with: static_library(
    'random_jobs',
    files('front_end.cpp', 'plain_loop.cpp', 'program.cpp'),
    include_directories: test_includes,
    dependencies: layers['io'],
  ),
  include_directories: test_includes,
  dependencies: layers['io'],
)
