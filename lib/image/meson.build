library_sources += files(
  'amdgpu.c', 'amdgpu_metadata.c', 'bitcode.c', 'cpu.c', 'cubin.c', 'demangle.c', 'image.c',
  'linkage.c', 'message_pack.c', 'ptx.c', 'ptx_lexer.c', 'reader.c', 'spirv.c',
)
library_dependencies += dependency('mpack')
# The demangler's symbols stay private, so that they cannot displace a C++ program's own.
library_dependencies += declare_dependency(
  dependencies: cc.find_library('supc++', static: true),
  link_args: '-Wl,--exclude-libs,libsupc++.a',
)
