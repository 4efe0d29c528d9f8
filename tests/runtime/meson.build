test(
  'runtime',
  executable('runtime_test', 'drivers_test.cpp', 'shard_test.cpp', include_directories: test_includes, dependencies: [layers['runtime'], test_libraries]),
  suite: 'threaded',
)
