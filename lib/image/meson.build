library_sources += files('amdgpu.c', 'bitcode.c', 'cpu.c', 'cubin.c', 'image.c', 'ptx.c', 'ptx_lexer.c', 'reader.c', 'spirv.c')
