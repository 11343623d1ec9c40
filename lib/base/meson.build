library_sources += files(
  'arena.c', 'compress.c', 'error.c', 'folder.c', 'input.c', 'json_read.c', 'map.c', 'names.c',
  'output.c', 'parallel.c', 'payload.c', 'rope.c',
)
library_dependencies += [
  dependency('json-c', version: '>=0.15'),
  dependency('liblz4'),
  dependency('libxxhash').partial_dependency(compile_args: true),
  dependency('libzstd', version: '>=1.4.0'),
  dependency('zlib'),
]
