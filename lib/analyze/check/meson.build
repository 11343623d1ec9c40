library_sources += files(
  'answer.c', 'check.c', 'devices.c', 'entries.c', 'fit.c', 'gaps.c', 'library.c', 'names.c',
  'openmp.c', 'paths.c', 'stubs.c', 'units.c', 'whole.c', 'wrappers.c',
)
library_dependencies += dependency('dl')
