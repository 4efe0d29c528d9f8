sources = files(
  'launch.cpp',
  'running_job.cpp',
  'simulation.cpp',
  'sink.cpp',
  'source.cpp',
)
uses = ['checkpoint', 'connector']
