# What lets other builds find the libraries. Each file finds the rest from its own place, so an installation may be moved.
install_subdir('../include/keyline', install_dir: get_option('includedir'))

sanitizer = get_option('b_sanitize') == 'none' ? [] : ['-fsanitize=' + get_option('b_sanitize')]
common = {
  # In an uninstalled file, the headers are in the checkout. In an installed one, this is `includedir` again.
  'extra_cflags': ['-I${headers}'] + sanitizer,
  'variables': {'headers': '${includedir}'},
  'uninstalled_variables': {'headers': '${srcdir}/include'},
}
pkgconfig = import('pkgconfig')
pkgconfig.generate(
  keyline,
  description: 'A low-latency engine for keyed streams',
  libraries: libraries + sanitizer,
  kwargs: common,
)
# A generated project names this file by its path, so it cannot require the other.
pkgconfig.generate(
  keyline_runner,
  description: 'keyline\'s commands, for a runner with C++ functions inside',
  libraries: ['-lkeyline'] + allocator + libraries + sanitizer,
  kwargs: common,
)

foreach name : ['keyline-config.cmake', 'keyline-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {'VERSION': meson.project_version()},
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake/keyline',
  )
endforeach
