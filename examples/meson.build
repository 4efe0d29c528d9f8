foreach name : ['library_tour', 'store_totals']
  executable(name, name + '.cpp', dependencies: keyline_dependency)
endforeach
