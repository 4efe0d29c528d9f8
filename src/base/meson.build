sources = files(
  'buffer.cpp',
  'check.cpp',
  'column.cpp',
  'diagnostic.cpp',
  'keys.cpp',
  'nearest.cpp',
  'ordered_bytes.cpp',
  'stored_bytes.cpp',
)
uses = []
