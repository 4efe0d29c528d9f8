sources = files(
  'blocks.cpp',
  'byte_sort.cpp',
  'hot_table.cpp',
  'hot_table_store.cpp',
  'keeper.cpp',
  'key_group.cpp',
  'nameless_files.cpp',
  'page_table.cpp',
  'rocks_store.cpp',
  'scan.cpp',
  'segment.cpp',
  'simulated_store.cpp',
  'storage.cpp',
  'writes.cpp',
  'zeroed_memory.cpp',
)
uses = ['runtime']
