library_sources += files(
  'bare.c', 'bundle.c', 'bundle_binary.c', 'bundle_compressed.c', 'bundle_text.c', 'container.c',
  'fatbin_read.c', 'fatbin_write.c', 'images.c', 'offload_read.c', 'offload_write.c', 'pack.c',
  'select.c', 'store.c',
)
library_dependencies += dependency('libmd')
