fs = import('fs')
script = ''
foreach part : ['parts', 'graph', 'tiles', 'main']
  script += fs.read('page' / part + '.js')
endforeach
configure_file(
  input: 'page_files.hpp.in',
  output: 'page_files.hpp',
  configuration: {'HTML': fs.read('page/page.html'), 'STYLE': fs.read('page/page.css'), 'SCRIPT': script},
)
sources += files('json.cpp', 'page.cpp', 'prometheus.cpp', 'routes.cpp', 'server.cpp', 'watch.cpp')
