sources = files(
  'cutter.cpp',
  'file_list.cpp',
  'file_mark.cpp',
  'file_progress.cpp',
  'file_reader.cpp',
  'file_sink.cpp',
  'filter.cpp',
  'serial_reader.cpp',
)
uses = ['dataflow', 'format']
