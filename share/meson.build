# The runner prints these from its own description of commands and job files.
data = get_option('datadir')
foreach name, how : {
  'keyline.1': [['help', '--man'], get_option('mandir') / 'man1'],
  'keyline.bash': [['completion', 'bash'], data / 'bash-completion/completions'],
  '_keyline': [['completion', 'zsh'], data / 'zsh/site-functions'],
  'keyline.fish': [['completion', 'fish'], data / 'fish/vendor_completions.d'],
  'job.schema.json': [['schema'], data / 'keyline'],
}
  custom_target(output: name, command: [runner, how[0]], capture: true, install: true, install_dir: how[1])
endforeach
