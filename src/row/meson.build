sources = files('key.cpp', 'type.cpp', 'vector.cpp')
uses = ['base']
