random_jobs = declare_dependency(
  link_with: static_library(
    'random_jobs',
    files('front_end.cpp', 'outside.cpp', 'packed_steps.cpp', 'plain_loop.cpp', 'plain_models.cpp', 'program.cpp'),
    include_directories: test_includes,
    dependencies: layers['io'],
  ),
  include_directories: test_includes,
  dependencies: layers['io'],
)
