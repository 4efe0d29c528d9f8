# Every kind of step, in the order in which help lists them. NAME.cpp defines `NAME_verb`.
verbs = [
  'filter',
  'map',
  'set',
  'drop',
  'key_by',
  'flat_map',
  'aggregate',
  'state',
  'first',
  'latest',
  'top',
  'lookup',
  'join',
  'updates',
  'changes',
  'final',
  'call',
]

names = []
foreach verb : verbs
  sources += files(verb + '.cpp')
  names += verb + '_verb'
endforeach
configure_file(
  input: 'all_verbs.hpp.in',
  output: 'all_verbs.hpp',
  configuration: {'NAMES': ', '.join(names), 'ADDRESSES': '&' + ', &'.join(names)},
)
