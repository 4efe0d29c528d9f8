test(
  'format',
  executable(
    'format_test',
    files('examples_test.cpp', 'properties_test.cpp', 'reading.cpp'),
    include_directories: test_includes,
    dependencies: [layers['format']] + test_libraries,
  ),
)
