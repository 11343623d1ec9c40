# meson setup build && ninja -C build
# This takes an installed offkit, or else the one in subprojects/offkit.
project('saxpy', 'c')

offkit_dep = dependency('offkit', version: '>=0.1')
offkit = find_program('offkit')
headers = offkit_dep.partial_dependency(compile_args: true, includes: true)

llvm_config = find_program(get_option('llvm_config'))
llvm = run_command(llvm_config, '--version', check: true).stdout().split('.')[0]
llvm_libdir = run_command(llvm_config, '--libdir', check: true).stdout().strip()
omptarget = meson.get_compiler('c').find_library('omptarget', dirs: llvm_libdir)
add_project_arguments('-DOFFKIT_LLVM=' + llvm, language: 'c')

# An image for the CPU device, and a program that carries it.
image = shared_module('image', '../openmp/saxpy.c', dependencies: headers, link_args: '-Wl,-Bsymbolic')
wrapped = custom_target(
  input: image,
  output: ['k.o', 'k.h'],
  command: [offkit, 'wrap', '@INPUT@', '--llvm', llvm, '-o', '@OUTPUT0@', '--header', '@OUTPUT1@'],
)
executable('saxpy', '../openmp/main.c', wrapped, dependencies: [headers, omptarget])

# A program that uses the library.
executable('jit', '../jit/jit.c', dependencies: offkit_dep)
