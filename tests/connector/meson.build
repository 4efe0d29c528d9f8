test(
  'connector',
  executable('connector_test', 'filter_test.cpp', 'http_test.cpp', 'request_log_test.cpp', dependencies: [layers['connector'], test_libraries]),
  suite: 'threaded',
)
