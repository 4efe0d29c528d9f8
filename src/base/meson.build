sources = files('buffer.cpp', 'check.cpp', 'ordered_bytes.cpp')
uses = []
