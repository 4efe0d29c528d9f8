foreach name : ['library_tour', 'remainders', 'store_totals']
  executable(name, name + '.cpp', dependencies: keyline_dependency)
endforeach
