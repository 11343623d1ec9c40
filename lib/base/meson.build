library_sources += files('arena.c', 'error.c', 'map.c', 'names.c', 'parallel.c')
library_dependencies += dependency('libxxhash').partial_dependency(compile_args: true)
