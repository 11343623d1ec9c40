library_sources += files(
  'arena.c', 'compress.c', 'error.c', 'folder.c', 'input.c', 'json_read.c', 'map.c', 'names.c',
  'output.c', 'parallel.c', 'payload.c', 'rope.c',
)
xxhash = dependency('libxxhash').partial_dependency(compile_args: true)
library_dependencies += [
  dependency('json-c', version: '>=0.15'),
  dependency('liblz4'),
  xxhash,
  dependency('zlib'),
]

zstd = dependency('libzstd', version: '>=1.4.0')
if zstd.type_name() == 'internal'
  library_dependencies += zstd.partial_dependency(includes: true)
  bundled_libraries += subproject('zstd').get_variable('libzstd')
else
  library_dependencies += zstd
  system_libraries += '-lzstd'
endif
