sources = files(
  'check.cpp',
  'command_line.cpp',
  'report.cpp',
  'run.cpp',
)
uses = ['job']
