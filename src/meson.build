# Each folder is a layer, and its meson.build sets `sources` and `uses`, the layers below it that it links with.
layers = {}
library_objects = []
runner_objects = []
# g++ limits inlining by the size of all that it compiles at once, which would leave calls in the hottest loops.
inlining = cpp.get_id() == 'gcc' ? ['--param=inline-unit-growth=150'] : []
foreach name : ['base', 'runtime', 'row', 'state', 'expr', 'format', 'dataflow', 'checkpoint', 'connector', 'io', 'job', 'cli']
  subdir(name)
  below = []
  foreach used : uses
    below += layers[used]
  endforeach
  # Most of a file's time goes to the standard headers, so several are compiled as one. Meson 1.0 miscounts the objects
  # if their size divides the number of files.
  unity_size = sources.length() % 16 == 0 ? 17 : 16
  layer = static_library(
    name,
    sources,
    cpp_args: inlining,
    include_directories: includes,
    dependencies: libraries,
    override_options: get_option('unity') == 'on' ? [] : ['unity=on', f'unity_size=@unity_size@'],
    build_by_default: false,
  )
  if name in ['expr', 'job', 'cli']
    runner_objects += layer.extract_all_objects(recursive: false)
  else
    library_objects += layer.extract_all_objects(recursive: false)
  endif
  layers += {name: declare_dependency(link_with: layer, include_directories: includes, dependencies: below + libraries)}
endforeach
