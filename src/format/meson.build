sources = files(
  'cell_messages.cpp',
  'cells.cpp',
  'connect_schema.cpp',
  'csv_header.cpp',
  'csv_reader.cpp',
  'csv_writer.cpp',
  'debezium_json.cpp',
  'debezium_scalar.cpp',
  'format.cpp',
  'json.cpp',
  'json_framer.cpp',
  'json_key.cpp',
  'lines.cpp',
  'regex.cpp',
  'text.cpp',
)
uses = ['row']
