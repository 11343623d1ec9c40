library_sources += files(
  'archive.c', 'coff.c', 'embed.c', 'file.c', 'gpu_binary.c', 'manifest_read.c', 'manifest_write.c', 'runtimes.c', 'search.c', 'sections.c',
  'tree.c', 'unpack.c',
)
