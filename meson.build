project(
  'keyline',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  license: 'Apache-2.0',
  default_options: [
    'cpp_std=c++20',
    'buildtype=release',
    'b_ndebug=if-release',
    'warning_level=2',
    'pkgconfig.relocatable=true',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  # It takes the strings in nested aggregates for uninitialised, and `"a" + string` for a copy that overlaps.
  add_project_arguments('-Wno-maybe-uninitialized', '-Wno-restrict', language: 'cpp')
endif

# As a subproject, it builds only what its parent uses, and installs nothing.
stands_alone = not meson.is_subproject()
if not stands_alone and get_option('optimization') in ['0', 'g']
  message('keyline is many times slower without optimisation; for speed, set up with --buildtype=release.')
endif

includes = include_directories('include', 'src')
threads = dependency('threads')
fmt = dependency('fmt')
if fmt.version().version_compare('>=12')
  # Since then `fmt/core.h` has `fmt::format` only on request. Before, it is much the lighter header that has it.
  add_project_arguments('-DFMT_DEPRECATED_HEAVY_CORE', language: 'cpp')
endif
# A small job's time is mostly that of loading libraries. So libcurl is opened on first use, and Protobuf is linked in.
cpp.has_header('curl/curl.h', required: true)
libraries = [
  threads,
  dependency('absl_strings'),
  dependency('absl_time'),
  dependency('absl_flat_hash_map'),
  dependency('absl_flat_hash_set'),
  fmt,
  dependency('libcrypto'),
  dependency('libisal'),
  dependency('liburing'),
  dependency('libutf8proc'),
  dependency('libxxhash'),
  dependency('libzstd'),
  dependency('protobuf', static: cpp.find_library('protobuf', static: true, required: false).found()),
  dependency('rdkafka', version: '>=2.0'),
  dependency('re2'),
  dependency('rocksdb'),
  dependency('simdjson'),
  cpp.find_library('snappy'),
  dependency('yaml-cpp'),
  dependency('zlib'),
]

subdir('src')

# The library is the layers below the job runner, in one archive.
keyline = static_library('keyline', objects: library_objects, install: stands_alone, build_by_default: stands_alone)
keyline_dependency = declare_dependency(link_with: keyline, include_directories: 'include', dependencies: libraries)
meson.override_dependency('keyline', keyline_dependency)

# The runner's library is the other layers. The projects that `keyline generate` writes link with it.
subdir('tools')
keyline_runner = static_library(
  'keyline-runner',
  objects: runner_objects + [runner_entry.extract_all_objects(recursive: false)],
  install: stands_alone,
  build_by_default: stands_alone,
)
meson.override_dependency(
  'keyline-runner',
  declare_dependency(link_with: keyline_runner, dependencies: allocator + [keyline_dependency]),
)
# Loading these would take a third of a small job's time, so the runner has them inside if they come as archives too.
linked_in = []
if get_option('b_sanitize') == 'none'
  foreach name : ['absl_strings', 'absl_time', 'absl_flat_hash_map', 'liburing', 'libutf8proc', 'libxxhash', 're2', 'rocksdb', 'yaml-cpp']
    linked_in += dependency(name, static: true)
  endforeach
  # RocksDB does not say what its archive needs.
  foreach name : ['bz2', 'lz4', 'snappy']
    linked_in += cpp.find_library(name, static: true, required: false)
  endforeach
endif
runner = executable(
  'keyline',
  'tools/main.cpp',
  link_with: runner_entry,
  dependencies: allocator + linked_in + [layers['cli']],
  install: stands_alone,
  build_by_default: stands_alone,
)

if stands_alone
  subdir('packaging')
  subdir('share')
endif
if get_option('benchmarks')
  subdir('bench')
endif
if get_option('tests')
  subdir('examples')
  subdir('tests')
endif
