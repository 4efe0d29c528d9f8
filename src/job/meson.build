sources = files()
uses = ['io', 'expr']
