test('recovery', executable('recovery_test', 'recovery_test.cpp', dependencies: [random_jobs, test_libraries]), timeout: 900)
