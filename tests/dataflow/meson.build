dataflow_test = executable('dataflow_test', 'plain_loop_test.cpp', 'sources_test.cpp', dependencies: [random_jobs, test_libraries])
test('simulator', dataflow_test, args: '--gtest_filter=Simulator.*', timeout: 900)
test('threads', dataflow_test, args: '--gtest_filter=-Simulator.*', timeout: 900, suite: 'threaded')
