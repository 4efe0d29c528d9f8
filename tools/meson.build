# The root declares the executable from these, so that it lands at the top of the build folder.
runner_sources = files('main.cpp')
runner_arguments = ['-DKEYLINE_VERSION="@0@"'.format(meson.project_version())]

# A sanitizer brings its own allocator. Otherwise mimalloc comes first, so that its malloc is the one that is found.
runner_dependencies = []
if get_option('b_sanitize') == 'none'
  runner_dependencies += cpp.find_library('mimalloc')
  runner_arguments += '-DKEYLINE_MIMALLOC'
endif
runner_dependencies += layers['cli']
