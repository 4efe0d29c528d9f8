sources = files(
  'check.cpp',
  'command_line.cpp',
  'report.cpp',
  'run.cpp',
  'state.cpp',
)
uses = ['job']
