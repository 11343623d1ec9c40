library_sources += files(
  'amdgpu.c', 'amdgpu_metadata.c', 'bitcode.c', 'cpu.c', 'cubin.c', 'demangle.c', 'image.c', 'ptx.c',
  'ptx_lexer.c', 'reader.c', 'spirv.c',
)
library_dependencies += [dependency('mpack'), cc.find_library('supc++', static: true)]
