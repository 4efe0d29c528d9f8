sources = files(
  'launch.cpp',
  'running_job.cpp',
  'simulation.cpp',
  'sink.cpp',
  'source.cpp',
  'stored_state.cpp',
)
uses = ['checkpoint', 'connector']
