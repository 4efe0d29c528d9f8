sources = files(
  'buffer.cpp',
  'bytes.cpp',
  'check.cpp',
  'collection.cpp',
  'column.cpp',
  'diagnostic.cpp',
  'keys.cpp',
  'logic.cpp',
  'nearest.cpp',
  'ordered_bytes.cpp',
  'packed_rows.cpp',
  'page.cpp',
  'shared_library.cpp',
  'stored_bytes.cpp',
  'thrown.cpp',
)
uses = []
