runner_arguments = [
  '-DKEYLINE_VERSION="@0@"'.format(meson.project_version()),
  '-DKEYLINE_LIBDIR="@0@"'.format(get_option('libdir')),
]

# A sanitizer brings its own allocator. Otherwise mimalloc comes first, so that its malloc is the one that is found.
allocator = []
if get_option('b_sanitize') == 'none'
  allocator += cpp.find_library('mimalloc', required: stands_alone)
  if allocator[0].found()
    runner_arguments += '-DKEYLINE_MIMALLOC'
  endif
endif

runner_entry = static_library(
  'runner_entry',
  'runner.cpp',
  cpp_args: runner_arguments,
  include_directories: includes,
  dependencies: allocator + libraries,
  build_by_default: false,
)
