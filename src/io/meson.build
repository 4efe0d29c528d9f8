sources = files(
  'envelope.cpp',
  'launch.cpp',
  'lines.cpp',
  'messages.cpp',
  'running_job.cpp',
  'simulation.cpp',
  'sink.cpp',
  'source.cpp',
  'stored_state.cpp',
  'typed_endpoints.cpp',
  'typed_files.cpp',
  'typed_job.cpp',
  'typed_link.cpp',
  'typed_paged.cpp',
  'typed_rows.cpp',
  'upserts.cpp',
)
uses = ['checkpoint', 'connector']
