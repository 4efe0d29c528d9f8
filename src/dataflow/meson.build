sources = files()
uses = ['runtime', 'state']
