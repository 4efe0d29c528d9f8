sources = files(
  'manifest.cpp',
  'state_folder.cpp',
)
uses = ['dataflow']
