# The runtime ends up in users' images, so none of this build's own flags may reach it.
runtime_flags = [
  '-std=c11', '-O2', '-fPIC', '-ffreestanding', '-fno-stack-protector', '-fno-ident',
  '-fasynchronous-unwind-tables', '-Wall', '-Wextra', '-Wconversion',
]
runtime_compilers = {native_cpu: cc.cmd_array()}
runtime_clang = find_program('clang', 'clang-22', 'clang-21', 'clang-20', 'clang-19', required: false)
foreach cpu : runtime_clang.found() ? ['x86_64', 'aarch64', 'powerpc64le', 'riscv64', 's390x'] : []
  if cpu != native_cpu
    runtime_compilers += {cpu: [runtime_clang, '--target=@0@-linux-gnu'.format(cpu)]}
  endif
endforeach

runtime_cpus = []
runtime_objects = []
foreach cpu, compiler : runtime_compilers
  runtime_cpus += 'CPU(@0@)'.format(cpu)
  runtime_objects += ['cpu_runtime_' + cpu, custom_target(
    input: 'runtime.c',
    output: cpu + '.o',
    command: [compiler, runtime_flags, '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )]
endforeach

configure_file(output: 'cpus.h', configuration: {'CPUS': ' '.join(runtime_cpus)})
library_sources += files('cpu_runtime.c')
library_sources += custom_target(output: 'objects.c', command: [embed, '@OUTPUT@', runtime_objects])
