test(
  'state',
  executable('state_test', files('packed_test.cpp', 'store_test.cpp'), include_directories: test_includes, dependencies: [layers['state'], test_libraries]),
  env: {'RC_PARAMS': 'seed=1'},
)
