sources = files()
uses = ['job']
