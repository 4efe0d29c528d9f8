test_libraries = [dependency('gtest_main'), dependency('gmock'), cpp.find_library('rapidcheck')]
test_includes = include_directories('.')

subdir('support')
foreach name : ['base', 'runtime', 'row', 'state', 'expr', 'format', 'dataflow', 'checkpoint', 'connector', 'io', 'job', 'library', 'fuzz', 'campaign']
  subdir(name)
endforeach
