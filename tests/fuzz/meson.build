fuzz_targets = declare_dependency(
  link_with: static_library(
    'fuzz_targets',
    files(
      '../format/reading.cpp',
      'expressions.cpp',
      'framing.cpp',
      'job_files.cpp',
      'records.cpp',
      'schemas.cpp',
      'stored_state.cpp',
      'target.cpp',
      'times.cpp',
    ),
    include_directories: test_includes,
    dependencies: layers['job'],
  ),
  include_directories: test_includes,
  dependencies: layers['job'],
)
test(
  'fuzz',
  executable('fuzz_test', 'replay_test.cpp', dependencies: [fuzz_targets] + test_libraries),
  workdir: meson.project_source_root(),
)
if '-fsanitize=fuzzer-no-link' in get_option('cpp_args')
  executable('fuzzer', 'fuzzer.cpp', link_args: '-fsanitize=fuzzer', dependencies: fuzz_targets)
endif
