test(
  'row',
  executable(
    'row_test',
    files('conversion_test.cpp', 'regex_search_test.cpp'),
    include_directories: test_includes,
    dependencies: [layers['row']] + test_libraries,
  ),
)
