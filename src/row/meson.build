sources = files(
  'base64.cpp',
  'column.cpp',
  'column_builder.cpp',
  'field_finder.cpp',
  'json_cast.cpp',
  'json_node.cpp',
  'json_reader.cpp',
  'json_writer.cpp',
  'key.cpp',
  'number_text.cpp',
  'time_pattern.cpp',
  'time_text.cpp',
  'type.cpp',
  'type_text.cpp',
  'vector.cpp',
  'zone.cpp',
)
uses = ['base']
