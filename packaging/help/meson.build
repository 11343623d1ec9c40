# Man pages and completions are made from the command's --help. A cross build cannot run its own
# command, so it asks an offkit of the same version on the build machine.
help_files = []
describer = offkit
if meson.is_cross_build()
  describer = find_program('offkit', native: true, version: '==' + meson.project_version(), required: false)
endif
summary('Man pages and completions', describer.found())
if not describer.found()
  subdir_done()
endif

help_files = custom_target(
  output: ['man1', 'offkit', '_offkit', 'offkit.fish'],
  command: [find_program('generate.sh'), describer, '@OUTDIR@'],
  depend_files: files(
    'parse.awk', 'man.awk', 'bash.awk', 'zsh.awk', 'fish.awk', 'complete.bash', 'conventions.man',
  ),
  install: true,
  install_dir: [
    get_option('mandir'),
    get_option('datadir') / 'bash-completion/completions',
    get_option('datadir') / 'zsh/site-functions',
    get_option('datadir') / 'fish/vendor_completions.d',
  ],
  install_tag: ['man', 'runtime', 'runtime', 'runtime'],
)
