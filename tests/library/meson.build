test(
  'library',
  executable(
    'library_test',
    files(
      'aggregates_test.cpp',
      'envelopes_test.cpp',
      'large_key_test.cpp',
      'live_sources_test.cpp',
      'persistence_test.cpp',
      'services_test.cpp',
      'streams_test.cpp',
      'types_test.cpp',
    ),
    include_directories: test_includes,
    dependencies: [layers['io']] + test_libraries,
    override_options: as_one_file,
  ),
  timeout: 300,
  suite: 'threaded',
)

test(
  'library, simulated',
  executable(
    'simulated_test',
    files('joins_test.cpp', 'tables_test.cpp', 'windows_test.cpp'),
    include_directories: test_includes,
    dependencies: [layers['io']] + test_libraries,
    override_options: as_one_file,
  ),
  timeout: 300,
)

test(
  'library, embedded',
  executable(
    'embedded_test',
    files('embedding_test.cpp', 'map_async_test.cpp', 'tasks_test.cpp'),
    include_directories: test_includes,
    dependencies: [layers['io']] + test_libraries,
    override_options: as_one_file,
  ),
  timeout: 300,
  suite: 'threaded',
)
