sources = files(
  'cell_messages.cpp',
  'cells.cpp',
  'csv_header.cpp',
  'csv_reader.cpp',
  'csv_writer.cpp',
  'format.cpp',
  'json.cpp',
  'json_framer.cpp',
  'lines.cpp',
  'regex.cpp',
  'text.cpp',
)
uses = ['row']
