sources = files(
  'launch.cpp',
  'running_job.cpp',
  'sink.cpp',
  'source.cpp',
)
uses = ['checkpoint', 'connector']
