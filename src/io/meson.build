sources = files()
uses = ['connector', 'format']
