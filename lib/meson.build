library_sources = []
library_dependencies = [dependency('threads')]
# What a program adds to link the static library.
system_libraries = ['-ljson-c', '-llz4', '-lmd', '-lmpack', '-lz', '-ldl', '-pthread']
bundled_libraries = []
library_include = [public_include, root_include, include_directories('.')]
embed = find_program('embed.sh')

# Each folder depends only on those before it.
subdir('base')
subdir('module')
subdir('elf')
subdir('target')
subdir('image')
subdir('container')
subdir('host')
subdir('register')
subdir('prune')
subdir('analyze')
subdir('link')
subdir('compile')

internals = static_library(
  'internals', library_sources, support_sources,
  c_args: '-fno-lto',
  include_directories: library_include,
  dependencies: library_dependencies,
  link_with: bundled_libraries,
  gnu_symbol_visibility: 'hidden',
)
internals_dep = declare_dependency(link_with: internals, include_directories: library_include)

# One object in which only offkit_* is global, so that no internal name can clash with a program's
# even in a static link. It takes in the demangler, so a C program needs no C++ library.
combined = custom_target(
  input: internals,
  output: 'combined.o',
  command: [
    cc.cmd_array(), '-r', '-nostdlib', '-Wl,--whole-archive', '@INPUT@', '-Wl,--no-whole-archive',
    bundled_libraries, '-lsupc++', '-o', '@OUTPUT@',
  ],
)
sealed = custom_target(
  input: combined,
  output: 'offkit.o',
  command: [
    find_program('objcopy'), '--localize-hidden', '--wildcard', '--keep-global-symbol=offkit_*',
    '@INPUT@', '@OUTPUT@',
  ],
)

offkit_static = static_library('offkit', sealed, dependencies: library_dependencies, install: true)
offkit_shared = shared_library(
  'offkit', sealed,
  dependencies: library_dependencies,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'offkit.sym',
  link_depends: 'offkit.sym',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
offkit_dep = declare_dependency(link_with: offkit_static, include_directories: public_include)
install_subdir(meson.project_source_root() / 'include/offkit', install_dir: get_option('includedir'))

# The optional modules.
subdir('llvm')
subdir('mlir')
