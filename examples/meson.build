example_programs = {}
foreach name : ['store_totals']
  example_programs += {name: executable(name, name + '.cpp', dependencies: layers['io'])}
endforeach
