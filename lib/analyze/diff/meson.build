library_sources += files(
  'bitcode_pieces.c', 'bitstream.c', 'compare.c', 'diff.c', 'digest.c', 'elf_pieces.c',
  'elf_references.c', 'elf_sections.c', 'hash.c', 'machine_code.c', 'pair.c', 'ptx_pieces.c', 'x86.c',
)
