sources = files()
uses = ['dataflow']
