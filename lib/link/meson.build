subdir('cpu_runtime')
library_sources += files(
  'archive.c', 'cpu.c', 'device.c', 'edit.c', 'flags.c', 'fortran.c', 'inputs.c', 'libraries.c',
  'link.c', 'linkers.c', 'lto.c', 'object.c', 'parts.c', 'programs.c', 'resolve.c', 'scratch.c',
  'script.c', 'select.c',
)
