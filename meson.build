project(
  'offkit', 'c',
  version: '0.1.0',
  license: 'Apache-2.0 WITH LLVM-exception',
  meson_version: '>=1.0.1',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized', 'b_lundef=false'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-DOFFKIT_VERSION="@0@"'.format(meson.project_version()),
  '-Wconversion', '-Wshadow', '-Wformat=2', '-Wvla', '-Wundef', '-Wwrite-strings',
  '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wimplicit-fallthrough',
  '-Wno-missing-field-initializers', '-Wno-overlength-strings',
  language: 'c',
)
native_cpu = host_machine.cpu_family()
if native_cpu == 'ppc64'
  native_cpu = host_machine.endian() == 'little' ? 'powerpc64le' : 'powerpc64'
endif
add_project_arguments('-DNATIVE_TRIPLE="@0@-unknown-linux-gnu"'.format(native_cpu), language: 'c')
if get_option('b_sanitize') != 'none'
  add_project_arguments('-DOFFKIT_SANITIZED', '-fno-sanitize-recover=all', language: 'c')
endif
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

public_include = include_directories('include')
root_include = include_directories('.')

subdir('support')
subdir('lib')
subdir('tools/offkit')
subdir('packaging')
if not meson.is_subproject()
  subdir('test')
endif

meson.override_dependency('offkit', offkit_dep)
if not meson.is_cross_build()
  meson.override_find_program('offkit', offkit)
endif
