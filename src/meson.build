# Each folder is a layer, and its meson.build sets `sources` and `uses`, the layers below it that it links with.
layers = {}
library_objects = []
foreach name : ['base', 'runtime', 'row', 'state', 'expr', 'format', 'dataflow', 'checkpoint', 'connector', 'io', 'job', 'cli']
  subdir(name)
  below = []
  foreach used : uses
    below += layers[used]
  endforeach
  layer = static_library(name, sources, include_directories: includes, dependencies: libraries)
  if name not in ['expr', 'job', 'cli']
    library_objects += layer.extract_all_objects(recursive: false)
  endif
  layers += {name: declare_dependency(link_with: layer, include_directories: includes, dependencies: below + libraries)}
endforeach
