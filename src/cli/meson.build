sources = files(
  'check.cpp',
  'command_line.cpp',
  'commands.cpp',
  'job_arguments.cpp',
  'report.cpp',
  'run.cpp',
  'state.cpp',
)
uses = ['job']
