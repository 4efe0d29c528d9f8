test(
  'runtime',
  executable('runtime_test', 'shard_test.cpp', include_directories: test_includes, dependencies: [layers['runtime'], test_libraries]),
  suite: 'threaded',
)
