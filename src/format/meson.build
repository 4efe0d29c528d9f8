sources = files()
uses = ['row']
