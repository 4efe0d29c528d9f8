project(
  'keyline',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  # It takes the strings in nested aggregates for uninitialised.
  add_project_arguments('-Wno-maybe-uninitialized', language: 'cpp')
endif

includes = include_directories('include', 'src')
threads = dependency('threads')
# A small job's time is mostly that of loading libraries. So libcurl is opened on first use, and Protobuf is linked in.
cpp.has_header('curl/curl.h', required: true)
libraries = [
  threads,
  dependency('absl_strings'),
  dependency('absl_time'),
  dependency('absl_flat_hash_map'),
  dependency('absl_flat_hash_set'),
  dependency('fmt'),
  dependency('libcrypto'),
  dependency('liburing'),
  dependency('libutf8proc'),
  dependency('libxxhash'),
  dependency('libzstd'),
  dependency('protobuf', static: true),
  dependency('rdkafka', version: '>=2.0'),
  dependency('re2'),
  dependency('rocksdb'),
  dependency('simdjson'),
  dependency('snappy'),
  dependency('yaml-cpp'),
  dependency('zlib'),
]

subdir('src')

# The library is the layers below the job runner, in one archive.
keyline = static_library('keyline', objects: library_objects, install: true)
keyline_dependency = declare_dependency(link_with: keyline, include_directories: 'include', dependencies: libraries)
meson.override_dependency('keyline', keyline_dependency)
install_subdir('include/keyline', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  keyline,
  description: 'A low-latency engine for keyed streams',
  libraries: libraries,
  # In the uninstalled file, the headers are in the checkout. In the installed one, this is `includedir` again.
  extra_cflags: '-I${headers}',
  variables: {'headers': '${includedir}'},
  uninstalled_variables: {'headers': '${srcdir}/include'},
)

subdir('tools')
runner = executable('keyline', runner_sources, cpp_args: runner_arguments, dependencies: runner_dependencies, install: true)
subdir('share')
if get_option('benchmarks')
  subdir('bench')
endif
if get_option('tests')
  subdir('examples')
  subdir('tests')
endif
