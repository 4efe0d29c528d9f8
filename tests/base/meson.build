test('base', executable('base_test', 'base_test.cpp', dependencies: [layers['base'], test_libraries]))
