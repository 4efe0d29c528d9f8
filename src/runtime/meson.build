sources = files()
uses = ['base']
