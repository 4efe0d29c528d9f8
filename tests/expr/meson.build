test(
  'expr',
  executable(
    'expr_test',
    files('aggregation_test.cpp', 'expression_test.cpp'),
    include_directories: test_includes,
    dependencies: [layers['expr']] + test_libraries,
  ),
  workdir: meson.project_source_root(),
)
