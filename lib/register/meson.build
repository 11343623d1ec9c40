library_sources += files(
  'bindings.c', 'emit_c.c', 'emit_header.c', 'emit_object.c', 'entries.c', 'handles.c',
  'libomptarget.c', 'module.c', 'module_launch.c', 'modules.c', 'place.c', 'plan.c',
  'relocations.c', 'runtimes.c', 'sources.c', 'tables.c', 'wrap.c',
)
library_dependencies += dependency('dl')

# The stub ends up in other people's programs, so none of this build's flags may reach it. The
# control-flow marks are there because one object without them turns the protection off for all.
stub_flags = ['-std=c11', '-O2', '-g0', '-fPIC', '-fno-lto', '-fno-stack-protector', '-fno-ident']
stub_hosts = {
  'x86_64': ['-fcf-protection=full'],
  'aarch64': ['-mbranch-protection=standard'],
  'powerpc64le': [],
  'riscv64': ['-march=rv64gc', '-mabi=lp64d'],
}
clang_names = ['clang']
foreach age : range(17)
  clang_names += 'clang-@0@'.format(30 - age)
endforeach
clang = find_program(clang_names, native: true, required: false)

stub_headers = files('stub.h', 'stub_code.h')
stub_start = files('stub_start.c')
embedded = ['stub_types_text', stub_headers[0], 'stub_code_text', stub_headers[1]]
embedded += ['stub_start_text', stub_start]
foreach cpu, host_flags : stub_hosts
  if cpu == native_cpu
    compiler = cc.cmd_array() + cc.get_supported_arguments('-fno-addrsig')
  elif clang.found()
    compiler = [clang, '--target=@0@-unknown-linux-gnu'.format(cpu), '-fno-addrsig']
  else
    embedded += ['template_' + cpu, '/dev/null']
    continue
  endif
  template = custom_target(
    input: stub_start,
    output: 'stub-@0@.o'.format(cpu),
    depend_files: stub_headers,
    command: [compiler, stub_flags, host_flags, '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
  embedded += ['template_' + cpu, template]
endforeach
library_sources += custom_target(output: 'stubs.c', command: [embed, '@OUTPUT@', embedded])
