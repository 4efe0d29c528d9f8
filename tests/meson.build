test_libraries = [dependency('gtest_main'), dependency('gmock'), cpp.find_library('rapidcheck')]
test_includes = include_directories('.')
# For a target whose files instantiate the same templates.
as_one_file = get_option('unity') == 'on' ? [] : ['unity=on', 'unity_size=16']

subdir('support')
foreach name : ['base', 'runtime', 'row', 'state', 'expr', 'format', 'dataflow', 'checkpoint', 'connector', 'io', 'job', 'library', 'fuzz', 'campaign']
  subdir(name)
endforeach
