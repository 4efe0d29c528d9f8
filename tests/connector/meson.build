test('connector', executable('connector_test', 'filter_test.cpp', dependencies: [layers['connector'], test_libraries]))
